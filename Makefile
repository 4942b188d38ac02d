# Every target sets up what it needs: Debian or Ubuntu packages, a virtual environment, the build.

PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
# Extras for `make test`. The training tests skip unless `train` is among them.
EXTRAS ?= dask,demo,heic,label,plot,video

BIN := $(abspath $(VENV))/bin
BUILD := build/develop
PIP := $(BIN)/python -m pip
export PATH := $(BIN):$(PATH)

PACKAGES := build-essential python3-dev python3-venv libeigen3-dev libspectra-dev doctest-dev \
	libbenchmark-dev
CPP_FILES = $(shell find cpp bench/cpp examples -name '*.[ch]pp')
SKBUILD := --no-build-isolation -Cbuild-dir=$(BUILD) -Ccmake.define.FIGUREGROUND_REQUIRE_SPECTRA=ON

.PHONY: demo test install lint format stubs sanitize package-check bench bench-cpp release-check clean

demo: EXTRAS = demo
demo: install
	figureground demo -o out

test: CPP_TESTS = ON
test: install
	$(PIP) install --quiet --group test
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error
	pytest

$(BIN)/ninja:
	@$(PYTHON) -V || { echo "Install $(PYTHON) with its headers, or pass PYTHON=its path" >&2; exit 1; }
	tools/system-packages $(PACKAGES)
	$(PYTHON) -m venv $(VENV)
	$(PIP) install --quiet --group build

install: $(BIN)/ninja
	$(PIP) install --quiet $(SKBUILD) -Ccmake.define.FIGUREGROUND_TESTS=$(or $(CPP_TESTS),OFF) \
		--editable '.[$(EXTRAS)]'

$(BIN)/ruff: $(BIN)/ninja
	$(PIP) install --quiet --group lint
	touch $@

lint: $(BIN)/ruff
	ruff check
	ruff format --check
	mypy
	lint-imports --no-cache
	clang-format --dry-run --Werror $(CPP_FILES)
	cmake -S . -B build/lint -G Ninja --log-level=WARNING -DFIGUREGROUND_LEVELS=baseline \
		-DFIGUREGROUND_PYTHON=ON -DFIGUREGROUND_TESTS=ON -DFIGUREGROUND_BENCHMARKS=ON \
		-DFIGUREGROUND_EXAMPLES=ON -DPython_EXECUTABLE=$(BIN)/python
	sed -i 's/ -fcx-limited-range//' build/lint/compile_commands.json
	echo $(filter %.cpp,$(CPP_FILES)) | xargs -n 1 -P $$(nproc) clang-tidy --quiet -p build/lint

format: $(BIN)/ruff
	ruff check --fix-only
	ruff format
	clang-format -i $(CPP_FILES)

# Run after changing a binding.
stubs: install $(BIN)/ruff
	pybind11-stubgen figureground._core_baseline -o build/stubs
	mv build/stubs/figureground/_core_baseline.pyi python/figureground/_core.pyi

sanitize: $(BIN)/ninja
	for checks in address,undefined thread; do \
		cmake -S . -B build/$$checks -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
			-DFIGUREGROUND_LEVELS=baseline -DFIGUREGROUND_TESTS=ON \
			-DCMAKE_CXX_FLAGS="-Og -g1 -fsanitize=$$checks -fno-sanitize-recover=all" && \
		cmake --build build/$$checks -j $$(nproc) && \
		setarch -R ctest --test-dir build/$$checks --output-on-failure --no-tests=error || exit 1; \
	done

# The sdist, the wheel and the C++ package, each used from outside the checkout.
package-check: install
	rm -rf dist
	$(BIN)/python -m build --no-isolation --skip-dependency-check --sdist --wheel -Cbuild-dir=$(BUILD) >/dev/null
	tools/try-install $(PYTHON) dist/*.whl
	cmake --install $(BUILD) --component cpp --prefix $(abspath build/installed) >/dev/null
	cmake -S examples/cpp -B build/example -G Ninja -DCMAKE_PREFIX_PATH=$(abspath build/installed)
	cmake --build build/example
	build/example/layers

bench: install
	$(PIP) install --quiet --group test --group bench
	$(BIN)/python -m bench.speed

bench-cpp: install
	cmake $(BUILD) -DFIGUREGROUND_BENCHMARKS=ON
	cmake --build $(BUILD)
	for program in $(BUILD)/bench/cpp/bench_*; do $$program $(ARGS) || exit 1; done

release-check: $(BIN)/ninja
	$(PIP) install --quiet --group release
	tools/release-check

clean:
	rm -rf build dist out
