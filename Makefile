# `make` builds build/motiond. `make help` lists the other targets.
VERSION := 0.1.0
BUILD ?= build
export REFERENCE_DATA ?= $(abspath ../shared/data)

ifeq ($(origin CC),default)
CC := gcc
endif
ifeq ($(origin AR),default)
AR := gcc-ar
endif

LIBRARIES := liblo libwebsockets libcjson libuv inih libqrencode openssl avahi-client
PACKAGES := pkg-config liblo-dev libwebsockets-dev libwebsockets-evlib-uv libcjson-dev libuv1-dev libinih-dev \
	libqrencode-dev libssl-dev libavahi-client-dev uthash-dev
TEST_PACKAGES := libcmocka-dev chromium fonts-dejavu-core puredata-core supercollider-language supercollider-server \
	jackd2 python3 iproute2 strace time libfaketime systemd dbus avahi-daemon avahi-utils dpkg-dev git man-db \
	clang-22 clang-format-22 clang-tidy-22 libclang-rt-22-dev

WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wno-format-nonliteral -Wmissing-prototypes -Werror
CFLAGS ?= -O2 -g -flto=auto -D_FORTIFY_SOURCE=3 -fstack-protector-strong
SANITIZE := -O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer
# Recursive variables, so that `make deps demo` asks pkg-config only once the libraries are there.
LANGUAGE = -std=c23 -D_GNU_SOURCE -DMD_VERSION='"$(VERSION)"' -I. \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES)))
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fno-math-errno -fno-plt -fPIE $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pie -pthread -Wl,--as-needed
LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) -lm

find = $(sort $(shell find $(1) -name node_modules -prune -o -name '$(2)' -print))
SOURCES := $(call find,filters proto config daemon,*.c)
C_FILES := $(call find,filters proto config daemon tests,*.[ch])
CORE := $(BUILD)/libmotiond.a
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
APT := $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get
# Whatever is built waits for the packages when one command asks for both.
SETUP := $(filter deps test-deps,$(MAKECMDGOALS))

MAKEFLAGS += --no-builtin-rules --jobs=$(shell getconf _NPROCESSORS_ONLN)
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all help deps test-deps demo test unit e2e sanitize lint tidy format clean need-gcc need-node

all: $(BUILD)/motiond ## Build the daemon

help:
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1\t\2/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 14

need-gcc:
	@[ "$$(echo __GNUC__ | $(CC) -E -P -)" -ge 16 ] || \
		{ echo "motiond needs GCC 16 or later, and '$(CC)' is not: try make CC=gcc-16" >&2; exit 1; }

need-node:
	@node -e 'process.exit(parseInt(process.versions.node) >= 26 ? 0 : 1)' 2>/dev/null || \
		{ echo "motiond's tests need Node.js 26 or later on the PATH" >&2; exit 1; }

deps: need-gcc ## Install the libraries (Debian)
	$(APT) update -qq
	$(APT) install -qq --no-install-recommends $(PACKAGES)

test-deps: deps need-node ## Install what the tests and linters need too
	$(APT) install -qq --no-install-recommends $(TEST_PACKAGES)

node_modules/.package-lock.json: package-lock.json | need-node
	npm ci

$(BUILD)/%.o: %.c Makefile | need-gcc $(SETUP)
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

$(CORE): $(patsubst %.c,$(BUILD)/%.o,$(filter-out daemon/main.c,$(SOURCES)))
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/motiond: $(BUILD)/daemon/main.o $(CORE)
	@echo "LINK $@"
	@$(LINK) $^ $(LDLIBS) -o $@

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(CORE)
	@$(LINK) $^ $(LDLIBS) -lcmocka -o $@

demo: $(BUILD)/motiond ## Run the daemon with simulated dancers
	@examples/demo.sh $(BUILD)/motiond $(BUILD)/demo-state

test: e2e ## Run every test

unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

e2e: $(BUILD)/motiond node_modules/.package-lock.json | $(if $(filter test,$(MAKECMDGOALS)),unit)
	MOTIOND=$(abspath $<) node --test --test-force-exit --test-concurrency=1 --test-reporter=spec 'tests/e2e/*.test.js'

sanitize: ## Run every test under ASan and UBSan
	SANITIZED=1 $(MAKE) test BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)'

lint: tidy node_modules/.package-lock.json ## Check formatting, lint everything and check the JavaScript's types
	@clang-format-22 --dry-run --Werror $(C_FILES)
	npx eslint --max-warnings 0 .
	npx tsc --checkJs --project .

tidy: $(patsubst %.c,tidy/%.c,$(filter %.c,$(C_FILES)))

tidy/%.c: %.c
	@clang-tidy-22 --quiet $< -- $(LANGUAGE)

format: ## Format the C
	@clang-format-22 -i $(C_FILES)

clean: ## Remove everything built
	rm -rf $(BUILD)

include $(wildcard */*.mk daemon/*/*.mk tests/*/*.mk)
-include $(patsubst %.c,$(BUILD)/%.d,$(filter %.c,$(C_FILES)))
