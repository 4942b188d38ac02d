name: Wheels

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, levels: baseline;avx2;avx512 }
          - { os: ubuntu-24.04-arm, levels: baseline }
          - { os: macos-latest, levels: baseline }
          - { os: windows-latest, levels: baseline;avx2;avx512 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      # Both libraries are headers alone.
      - uses: actions/checkout@v4
        with: { repository: yixuan/spectra, ref: v1.0.1, path: build/spectra }
      - run: |
          git clone --depth 1 --branch 3.4.0 https://gitlab.com/libeigen/eigen.git build/eigen-source
          cmake -S build/eigen-source -B build/eigen-build -DBUILD_TESTING=OFF -DEIGEN_BUILD_DOC=OFF
          cmake --install build/eigen-build --prefix "$PWD/build/eigen"
        shell: bash
      - uses: pypa/cibuildwheel@v4.4.0
        env:
          CIBW_ENVIRONMENT: >-
            MACOSX_DEPLOYMENT_TARGET=13.3
            CMAKE_ARGS="-DFIGUREGROUND_LEVELS=${{ matrix.levels }} -DFIGUREGROUND_REQUIRE_SPECTRA=ON
            -DSPECTRA_INCLUDE_DIR:PATH=build/spectra/include -DEigen3_DIR:PATH=build/eigen/share/eigen3/cmake"
      - uses: actions/upload-artifact@v4
        with: { name: "wheels-${{ matrix.os }}", path: wheelhouse/*.whl }
