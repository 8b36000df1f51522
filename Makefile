# make            builds ./sluice
# make demo       starts a four-node cluster here and runs a job on it
# make test       runs the tests; SUITES="first unit" picks some
# make install    installs beneath DESTDIR and PREFIX; `make uninstall` undoes it
# make deb, make rpm  package ./sluice, in build/dist
# make release    a tarball, a deb and an rpm that need only glibc 2.28
# make test-package, make test-clients  try those in bare systems, and real clients
# make test-cloud  the providers, with the real gcloud and az against a stand-in API
# make test-moving  moves a running Debian Slurm over, as root
# make bench      the scale benchmark, as root; SCALE=0.1 sets its size
# make bench-history  times sacct and sreport over five million finished jobs
# make bench-web  times the page's requests with 100,000 jobs and 10,000 nodes
# make lint       format, clang-tidy, shellcheck, luacheck, tsc and the layer check
# make test-metrics  the API's tests, with Debian's promtool over /metrics
# make sanitize   the unit tests and a few suites under ASan and UBSan
# make soak       100,000 simulated worlds, and 50,000 real jobs while daemons are killed
# make fuzz       each libFuzzer target for FUZZ_SECONDS; TARGETS="conf pmi" picks some

BUILD ?= build
PROGRAM ?= sluice
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2
JOBS := $(shell nproc)

LIBRARIES := sqlite3 libsodium hwloc libevent_core libevent_extra lua5.4 zlib jansson yaml-0.1
OUR_CPPFLAGS = -I. -D_GNU_SOURCE $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
OUR_CFLAGS := -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers -fno-strict-aliasing -fstack-protector-strong $(WERROR)

# A library's archive where the distribution ships one, else the shared library.
static = $(or $(wildcard $(shell $(CC) -print-file-name=lib$(1).a)),\
	$(info lib$(1).a is not installed: linking the shared library)-l$(1))
# libm is linked only if core/os/libm.c lacks a function that is needed.
LIBS = $(foreach name,sqlite3 sodium hwloc event_extra event_core lua5.4 z jansson yaml,$(call static,$(name))) \
	-lc -Wl,--as-needed -lm -Wl,--no-as-needed -ldl -lpthread -lutil
OUR_LDFLAGS := -Wl,--dynamic-list=lua/exports -Wl,-z,relro,-z,now

SOURCES := $(sort $(shell find core net store lua web exec -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
UNITS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/unit/*.c))
HELPERS := $(BUILD)/test/cloud/order $(BUILD)/test/system/spout $(BUILD)/test/web/flood
GENERATOR := $(patsubst %.c,$(BUILD)/%.o,$(wildcard test/scale/*.c))

TIDIED := $(BUILD)/main.tidy $(OBJECTS:.o=.tidy) $(UNITS:=.tidy) $(GENERATOR:.o=.tidy) $(BUILD)/test/fuzz/targets.tidy $(HELPERS:=.tidy)

.PHONY: all packages demo units lint format sanitize soak fuzz clean \
	test test-vm test-cloud test-package test-clients test-metrics test-moving \
	bench bench-history bench-web install uninstall deb rpm release
.SECONDARY:

all: packages
	@$(MAKE) --no-print-directory -j$(JOBS) $(PROGRAM)

packages:
	@test/packages build

$(PROGRAM): $(BUILD)/main.o $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(OUR_LDFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c
	@echo "cc $<"
	@mkdir -p $(@D)
	@$(CC) $(OUR_CPPFLAGS) $(CPPFLAGS) $(OUR_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/web/files.o: $(wildcard web/page/*)
$(BUILD)/lua/provider.o: $(wildcard lua/providers/*)
# libpmix is loaded when a step needs it; only its headers are built against.
$(BUILD)/exec/task/pmix.o $(BUILD)/exec/task/pmix.tidy: OUR_CPPFLAGS += \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I pmix))

$(BUILD)/libsluice.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcT $@ $^

$(BUILD)/test/unit/%: $(BUILD)/test/unit/%.o $(BUILD)/libsluice.a
	@$(CC) $(CFLAGS) $(OUR_LDFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

$(BUILD)/test/scale/generator: $(GENERATOR) $(BUILD)/libsluice.a
	@$(CC) $(CFLAGS) $(OUR_LDFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(HELPERS): %: %.o $(BUILD)/libsluice.a
	@$(CC) $(CFLAGS) $(OUR_LDFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

units: $(PROGRAM) $(UNITS) $(HELPERS)

bench-history: all
	@test/bench/history

demo: all
	@docs/demo

test:
	@test/packages build test
	@$(MAKE) --no-print-directory -j$(JOBS) units
	@SLUICE='$(abspath $(PROGRAM))' BUILD=$(BUILD) test/run $(SUITES)

# Confinement under pure cgroup v2 and under systemd, in qemu.
test-vm: all
	@test/packages vm
	@SLUICE='$(abspath $(PROGRAM))' BUILD=$(BUILD) test/vm/run

test-cloud: all
	@test/packages build cloud
	@$(MAKE) --no-print-directory $(BUILD)/test/cloud/order
	@SLUICE=$(abspath $(PROGRAM)) BUILD=$(BUILD) test/cloud/run

install uninstall: all
	@exec/package/$@ $(PROGRAM) '$(DESTDIR)' '$(PREFIX)' $(INSTALL_FLAGS)

deb rpm: all
	@test/packages build $(filter rpm,$@)
	@exec/package/build $(PROGRAM) $(BUILD)/dist $@

release:
	@test/packages build rpm
	@exec/package/portable $(BUILD)/portable
	@exec/package/build $(BUILD)/portable/sluice $(BUILD)/dist tarball deb rpm

test-package: release
	@test/packages roots
	@PARALLEL=1 test/run $(or $(SUITES),test/package/*.sh)

test-clients: all
	@test/packages clients
	@SLUICE='$(abspath $(PROGRAM))' test/run $(or $(SUITES),test/clients/*.sh)

# The package is unpacked and not installed, as installing it would start a server.
test-metrics: all
	@test -x $(BUILD)/prometheus/usr/bin/promtool || { mkdir -p $(BUILD)/prometheus && \
		cd $(BUILD)/prometheus && apt-get -qq download prometheus && dpkg -x prometheus_*.deb .; }
	@PROMTOOL='$(abspath $(BUILD))/prometheus/usr/bin/promtool' $(MAKE) --no-print-directory test SUITES=web

bench-web: all
	@$(MAKE) --no-print-directory $(BUILD)/test/web/flood
	@SLUICE='$(abspath $(PROGRAM))' FLOOD='$(abspath $(BUILD))/test/web/flood' test/web/scale

test-moving: all
	@test/packages slurm
	@SLUICE=$(abspath $(PROGRAM)) test/moving/run | tee $(BUILD)/moving.log
	@grep -q '^ok.*the next job' $(BUILD)/moving.log && ! grep -q '^FAIL' $(BUILD)/moving.log

bench: all
	@$(MAKE) --no-print-directory -j$(JOBS) $(BUILD)/test/scale/generator
	@test/scale/run $(PROGRAM) $(BUILD)/test/scale/generator $(SCALE)

sanitize:
	@$(MAKE) --no-print-directory test BUILD=build/sanitize PROGRAM=build/sanitize/sluice \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all' \
		SUITES='$(or $(SUITES),unit first crash)'

soak:
	@test/packages build test
	@$(MAKE) --no-print-directory -j$(JOBS) units
	@SEEDS=$(or $(SEEDS),100000) $(BUILD)/test/unit/simulation
	@SLUICE='$(abspath $(PROGRAM))' test/soak/jobs.sh | tee $(BUILD)/soak.log
	@grep -q '^ok' $(BUILD)/soak.log && ! grep -q '^FAIL' $(BUILD)/soak.log

FUZZED := test/fuzz/targets.c core/cluster/pmi.c net/session.c net/keys.c web/http.c \
	$(filter core/base/% core/text/% core/model/% core/os/%,$(SOURCES))

$(BUILD)/fuzzer: $(FUZZED:%.c=$(BUILD)/%.o)
	@$(CC) $(CFLAGS) -o $@ $^ $(LIBS)

# Tracing its comparisons would have the speller take most of the time.
build/fuzz/core/text/words.o: override CFLAGS += -fno-sanitize-coverage=trace-cmp

fuzz:
	@test/packages build fuzz
	@$(MAKE) --no-print-directory -j$(JOBS) build/fuzz/fuzzer BUILD=build/fuzz CC=clang \
		CFLAGS='-O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Wno-gnu'
	@test/fuzz/run build/fuzz/fuzzer $(or $(FUZZ_SECONDS),600) $(TARGETS)

lint:
	@test/packages build test lint
	@test/lint
	@$(MAKE) --no-print-directory -k -j$(JOBS) $(TIDIED)
	@echo "lint: clean"

# The analyser follows a bounded number of paths in each function, so that CI keeps to its time.
$(BUILD)/%.tidy: $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $*.c -- $(OUR_CPPFLAGS) $(OUR_CFLAGS) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=20000
	@touch $@

format:
	@git ls-files -co --exclude-standard '*.[ch]' ':!test/compat' | xargs clang-format -i

clean:
	rm -rf build sluice

-include $(OBJECTS:.o=.d) $(UNITS:=.d) $(GENERATOR:.o=.d) $(HELPERS:=.d) $(BUILD)/main.d
