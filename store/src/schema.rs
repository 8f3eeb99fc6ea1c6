//! The store's format, as the migrations that lead to it.

use std::collections::HashSet;

use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::Fault;

/// "bswp", in the header of every store.
pub(crate) const APPLICATION_ID: u32 = 0x6273_7770;

/// A store's `user_version` is how many of these it has had. Append only: released ones never change.
pub(crate) const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql")];

/// The migrations that the store has yet to have.
pub(crate) fn pending<'a>(connection: &Connection, all: &'a [&'a str]) -> Result<&'a [&'a str], Fault> {
    let found: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    all.get(found as usize..).ok_or(Fault::Newer { found, known: all.len() as u32 })
}

/// Brings the store up to date in one transaction.
pub(crate) fn migrate(connection: &Connection, all: &[&str]) -> Result<(), Fault> {
    if pending(connection, all)?.is_empty() {
        return Ok(());
    }
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    // Another process may have migrated while this one waited for the lock.
    for migration in pending(&transaction, all)? {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", all.len() as u32)?;
    Ok(transaction.commit()?)
}

/// Whether a store from elsewhere has the very tables that the migrations make, and is whole. A view in
/// a table's place could compute without end.
pub(crate) fn check(connection: &Connection) -> Result<(), Fault> {
    let model = Connection::open_in_memory()?;
    migrate(&model, &MIGRATIONS[..MIGRATIONS.len() - pending(connection, MIGRATIONS)?.len()])?;
    let tables = |connection: &Connection| -> rusqlite::Result<HashSet<(String, String)>> {
        let mut select =
            connection.prepare("SELECT name, replace(sql, char(13), '') FROM sqlite_schema WHERE type = 'table'")?;
        select.query_map([], |row| row.try_into())?.collect()
    };
    let expected = tables(&model)?;
    if expected.is_empty() || !expected.is_subset(&tables(connection)?) {
        return Err(Fault::Unsound("altered tables"));
    }
    for (table, _) in expected {
        if connection.query_row("SELECT * FROM pragma_quick_check(?)", [table], |row| row.get::<_, String>(0))? != "ok"
        {
            return Err(Fault::Unsound("damaged rows"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn migrations_apply_once_and_all_or_nothing() {
        let connection = Connection::open_in_memory().unwrap();
        let first = "CREATE TABLE t (a); INSERT INTO t VALUES (1)";
        let second = "UPDATE t SET a = a + 1";
        migrate(&connection, &[first]).unwrap();
        migrate(&connection, &[first, second, "not SQL"]).unwrap_err();
        migrate(&connection, &[first, second]).unwrap();
        migrate(&connection, &[first, second]).unwrap();
        assert_eq!(connection.query_row("SELECT a FROM t", [], |row| row.get(0)), Ok(2));
    }
}
