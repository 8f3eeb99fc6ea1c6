name: Install benchsweep
description: Builds benchsweep once for each kind of runner, unless the runner has it.

inputs:
  # Fill these in here: the jobs of forks get no repository variables.
  git:
    description: benchsweep's git address
    default: ""
  rev:
    description: Its commit or tag. Change this to take a newer benchsweep.
    default: main

runs:
  using: composite
  steps:
    - uses: actions/cache@v4
      with:
        path: ${{ runner.tool_cache }}/benchsweep/${{ inputs.rev }}
        key: benchsweep-${{ inputs.rev }}-${{ runner.os }}-${{ runner.arch }}
    - shell: bash
      env:
        SOURCE: ${{ inputs.git }}
        REV: ${{ inputs.rev }}
      run: |
        root=$RUNNER_TOOL_CACHE/benchsweep/$REV
        echo "$root/bin" >> "$GITHUB_PATH"
        if ! PATH=$root/bin:$PATH command -v benchsweep; then
          : "${SOURCE:?give its git address in .github/actions/benchsweep/action.yml}"
          cargo install --locked --root "$root" --git "$SOURCE" --rev "$REV" benchsweep
        fi
