# Each target installs what it needs first. docs/development.md describes them.

# Debian's own Python sees Debian's packages; another one on PATH would not.
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)
# Cluster tests mostly wait, so there are more workers than cores.
# Naming the folder makes pytest start the shared cluster before the workers.
PYTEST ?= $(PYTHON) -m pytest --quiet --numprocesses=8 test/cluster
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard test/fuzz/targets/*.cpp)))
FUZZ_SECONDS ?= 600
COMPAT_VERSIONS ?= 1.34.3 1.33.4 1.32.3

export PATH := $(CURDIR)/.tools/bin:$(PATH)

SOURCE_FOLDERS = model recommender updater platform cluster controller cli test scripts
CXX_FILES = $(shell find $(SOURCE_FOLDERS) -name '*.cpp' -o -name '*.h')
TYPED_PYTHON_FILES = $(shell find $(SOURCE_FOLDERS) -name '*.py' ! -name 'test_*.py')

.PHONY: build image package test-node setup configure test test-unit test-cluster test-sanitize test-threads test-compat
.PHONY: bench bench-burst bench-enrolment bench-oom bench-pass bench-recorded fuzz demo lint format clean
.NOTPARALLEL:

build: configure
	cmake --build build --parallel $(JOBS)

configure:
	@scripts/setup build
	@test -f build/build.ninja || cmake --preset release

setup:
	@scripts/setup

image: build
	@scripts/setup image
	@PYTHONPATH=scripts $(PYTHON) -m image build/snug --archive build/snug-image.tar

package: build
	@scripts/setup image
	cpack --config build/CPackConfig.cmake -B build

test: test-unit test-cluster

test-unit: configure
	cmake --build build --parallel $(JOBS) --target unit_tests
	ctest --test-dir build --parallel $(JOBS) --output-on-failure

test-cluster: setup build
	cmake --build build --parallel $(JOBS) --target fit_samples
	$(PYTEST) $(ARGS)

# The options let a test preload libfaketime, whose start-up fails if the allocator reads the clock.
test-sanitize: setup
	cmake --preset sanitize
	cmake --build build/sanitize --parallel $(JOBS) --target unit_tests snug fit_samples
	SNUG_HISTORIES=300 ctest --test-dir build/sanitize --parallel $(JOBS) --output-on-failure
	SNUG_BINARY=build/sanitize/snug ASAN_OPTIONS=verify_asan_link_order=0:allocator_release_to_os_interval_ms=-1 \
	  $(PYTEST) --ignore=test/cluster/test_packaging.py $(ARGS)

# Only a replay of several series has threads.
test-threads: setup
	cmake --preset threads
	cmake --build build/threads --parallel $(JOBS) --target snug
	SNUG_BINARY=build/threads/snug TSAN_OPTIONS=halt_on_error=1 $(PYTHON) -m pytest --quiet --numprocesses=$(JOBS) \
	  test/cluster/test_replay.py $(ARGS)

test-compat: setup build
	set -e; for version in $(COMPAT_VERSIONS); do \
	  scripts/setup kubernetes $$version; \
	  env -u SNUG_CLUSTER SNUG_TOOLS=$(CURDIR)/.tools/$$version/bin $(PYTEST) -m compat $(ARGS); \
	done

bench: setup build
	PYTHONPATH=test $(PYTHON) -m bench.scale $(ARGS)

bench-burst: setup build
	PYTHONPATH=test $(PYTHON) -m bench.burst $(ARGS)

bench-enrolment: setup build
	PYTHONPATH=test $(PYTHON) -m bench.enrolment $(ARGS)

bench-oom: setup build
	PYTHONPATH=test $(PYTHON) -m bench.oom_raise $(ARGS)

bench-pass: configure
	cmake --build build --parallel $(JOBS) --target bench_pass
	build/bench_pass

bench-recorded: setup build
	PYTHONPATH=test $(PYTHON) -m bench.recorded $(ARGS)

test-node: setup image
	@scripts/setup node
	$(PYTHON) -m pytest --verbose test/node $(ARGS)

fuzz: setup
	cmake --preset sanitize
	cmake --build build/sanitize --parallel $(JOBS) --target $(addprefix fuzz_,$(FUZZ_TARGETS))
	set -e; for name in $(FUZZ_TARGETS); do \
	  mkdir -p build/fuzz/$$name; \
	  build/sanitize/fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 \
	    -artifact_prefix=build/fuzz/$$name- build/fuzz/$$name test/fuzz/seeds/$$name; \
	done

demo: build
	@scripts/setup demo
	@PYTHONPATH=test:scripts $(PYTHON) -m demo $(ARGS)

# clang-tidy 22 skips system headers, which makes it several times as fast as 19.
lint: setup configure
	@$(PYTHON) scripts/check_includes.py
	@clang-format-19 --dry-run --Werror $(CXX_FILES)
	@$(PYTHON) -m mypy $(TYPED_PYTHON_FILES)
	@cmake --build build --target build.ninja
	$(PYTHON) /usr/bin/run-clang-tidy-22 -p build -j $(JOBS) -quiet

format: setup
	@clang-format-19 -i $(CXX_FILES)

clean:
	rm -rf build
