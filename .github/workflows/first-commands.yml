# The README's first commands, on the machines that the project's own CI can only build for or emulate.
name: First commands

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  lab:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, ubuntu-24.04-arm]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    env:
      # A student's Mac has only Apple's tools, so Homebrew's are kept off the path.
      PATH: /usr/bin:/bin:/usr/sbin:/sbin
    steps:
      - uses: actions/checkout@v4

      - name: Build with no warning, check and time
        run: |
          make --version
          make step3 2> warnings.txt || { cat warnings.txt; exit 1; }
          diff /dev/null warnings.txt
          ./test_gemm

      - name: Accelerate is a peer and a reference
        if: runner.os == 'macOS'
        run: ./test_gemm tuned --sizes 500 --vs accelerate --ref accelerate

      - name: A kernel of your own
        run: |
          cp step2/2_packed.cpp step2/mine.cpp
          ./test_gemm packed mine --sizes 200,1K
          ./test_gemm --explain mine

      - name: The tutor names the line of an overflow
        run: |
          ./test_gemm testcpp/wrong/buffers/local_column_too_short.cpp > tutor.txt || true
          cat tutor.txt
          grep -E 'local_column_too_short.cpp:[0-9]+' tutor.txt

      - name: Charts
        run: |
          python3 -m venv build/venv
          build/venv/bin/pip install matplotlib tomli
          make chart

      - name: A handout
        run: |
          build/venv/bin/python3 scripts/handout step1 -o ../my-step1
          cd ../my-step1
          make step1
          make grade

      - name: Install the library, and call it
        run: |
          make install PREFIX=~/.local
          cc lib/examples/multiply.c -I ~/.local/include -L ~/.local/lib -Wl,-rpath,"$HOME/.local/lib" -lgemmlab
          ./a.out
