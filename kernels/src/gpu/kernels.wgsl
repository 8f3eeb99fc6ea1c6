// The built-in kernels. `Real` is declared before this text. Arrays are padded with zeros to whole vectors.
alias Vector = vec4<Real>;

struct Arguments {
    n: u32,
    // The vectors in an array, and the workgroups that `sum` is launched with.
    vectors: u32,
    groups: u32,
    // A constant that the compiler cannot see through.
    one: u32,
}

@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage, read> a: array<Vector>;
@group(0) @binding(2) var<storage, read> b: array<Vector>;
@group(0) @binding(3) var<storage, read_write> out: array<Vector>;

const THREADS = 256u;

struct Thread {
    @builtin(local_invocation_index) local: u32,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
}

// One dimension has too few workgroups for a large array.
fn index(thread: Thread) -> u32 {
    return (thread.group.y * thread.groups.x + thread.group.x) * THREADS + thread.local;
}

@compute @workgroup_size(THREADS)
fn fill(thread: Thread) {
    let i = index(thread);
    if i < arguments.vectors {
        out[i] = Vector(Real(7u * arguments.one));
    }
}

@compute @workgroup_size(THREADS)
fn copy(thread: Thread) {
    let i = index(thread);
    if i < arguments.vectors {
        out[i] = a[i];
    }
}

@compute @workgroup_size(THREADS)
fn sequence(thread: Thread) {
    let i = index(thread);
    if i < arguments.vectors {
        out[i] = Vector(vec4(4u * i) + vec4(0u, 1u, 2u, 3u));
    }
}

fn four_fmas(x: Vector, factor: Vector, term: Vector) -> Vector {
    return fma(fma(fma(fma(x, factor, term), factor, term), factor, term), factor, term);
}

// 256 multiply-adds on each element, 32 to a turn of the loop.
@compute @workgroup_size(THREADS)
fn chain(thread: Thread) {
    let i = index(thread);
    if i < arguments.vectors {
        let f = Vector(Real(arguments.one));
        let t = Vector(Real(3u * arguments.one));
        var x = a[i];
        for (var turn = 0u; turn < 8u; turn++) {
            x = four_fmas(four_fmas(four_fmas(four_fmas(x, f, t), f, t), f, t), f, t);
            x = four_fmas(four_fmas(four_fmas(four_fmas(x, f, t), f, t), f, t), f, t);
        }
        out[i] = x;
    }
}

var<workgroup> sums: array<Vector, THREADS>;

// A tree over the workgroup's threads. Only thread 0 gets the whole.
fn reduce(local: u32, own: Vector) -> Vector {
    sums[local] = own;
    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if local < half {
            sums[local] += sums[local + half];
        }
    }
    return sums[local];
}

// Each workgroup leaves its part in `out`, after the place of the total.
@compute @workgroup_size(THREADS)
fn sum_parts(thread: Thread) {
    var own = Vector();
    for (var i = index(thread); i < arguments.vectors; i += arguments.groups * THREADS) {
        own += a[i];
    }
    let part = reduce(thread.local, own);
    if thread.local == 0u {
        out[1u + thread.group.x] = part;
    }
}

@compute @workgroup_size(THREADS)
fn sum_total(thread: Thread) {
    var own = Vector();
    for (var i = thread.local; i < arguments.groups; i += THREADS) {
        own += out[1u + i];
    }
    let total = reduce(thread.local, own);
    if thread.local == 0u {
        out[0] = Vector(total.x + total.y + total.z + total.w);
    }
}

// A workgroup computes 64 × 64 of the product, 16 terms at a time; each thread keeps 4 × 4 in registers.
// Matrices are column-major, with each side padded to a multiple of 4.
var<workgroup> a_tile: array<Vector, THREADS>;
var<workgroup> b_tile: array<Vector, THREADS>;

@compute @workgroup_size(THREADS)
fn matmul(thread: Thread) {
    let quarter = (arguments.n + 3u) / 4u;
    let side = 4u * quarter;
    let x = thread.local % 16u;
    let y = thread.local / 16u;
    let rows = thread.group.x * 16u + x;
    let column = thread.group.y * 64u + 4u * y;
    var c = mat4x4<Real>();
    for (var k = 0u; k < quarter; k += 4u) {
        var from_a = Vector();
        if rows < quarter && 4u * k + y < side {
            from_a = a[(4u * k + y) * quarter + rows];
        }
        var from_b = Vector();
        if column + x / 4u < side && k + x % 4u < quarter {
            from_b = b[(column + x / 4u) * quarter + k + x % 4u];
        }
        a_tile[thread.local] = from_a;
        b_tile[thread.local] = from_b;
        workgroupBarrier();
        for (var j = 0u; j < 4u; j++) {
            let i = 64u * j + x;
            let block = mat4x4<Real>(a_tile[i], a_tile[i + 16u], a_tile[i + 32u], a_tile[i + 48u]);
            let h = 16u * y + j;
            c += block * mat4x4<Real>(b_tile[h], b_tile[h + 4u], b_tile[h + 8u], b_tile[h + 12u]);
        }
        workgroupBarrier();
    }
    if rows < quarter && column < side {
        out[column * quarter + rows] = c[0];
        out[(column + 1u) * quarter + rows] = c[1];
        out[(column + 2u) * quarter + rows] = c[2];
        out[(column + 3u) * quarter + rows] = c[3];
    }
}
