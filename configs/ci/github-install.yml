name: Install benchsweep
description: Builds benchsweep once for each kind of runner, unless the runner has it.

inputs:
  git:
    description: benchsweep's git address
    required: true

runs:
  using: composite
  steps:
    - uses: actions/cache@v4
      with:
        path: ${{ runner.tool_cache }}/benchsweep
        # Raise the number to take a newer benchsweep.
        key: benchsweep-1-${{ runner.os }}-${{ runner.arch }}
    - shell: bash
      env:
        SOURCE: ${{ inputs.git }}
      run: |
        root=$RUNNER_TOOL_CACHE/benchsweep
        echo "$root/bin" >> "$GITHUB_PATH"
        if ! PATH=$root/bin:$PATH command -v benchsweep; then
          cargo install --locked --root "$root" --git "${SOURCE:?set the variable BENCHSWEEP_GIT}" benchsweep
        fi
