# libFuzzer targets: each tests/fuzz/fuzz_NAME.c reads one kind of input. docs/fuzzing.md explains them.
FUZZ_TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CC := clang-22 $(SANITIZE)
FUZZ_CORE := $(patsubst %.c,$(FUZZ_BUILD)/%.o,$(filter-out daemon/main.c,$(SOURCES)) \
	$(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c)))
# What would reach outside the process goes to stand-ins in the targets.
FUZZ_WRAPPED := md_read_text_file fsync
$(FUZZ_BUILD)/command: FUZZ_WRAPPED += md_bridge_clock md_bridge_configure md_bridge_start_recording \
	md_destinations_tell md_feeds_tell md_saver_hurry md_notify uv_queue_work

.PHONY: fuzz

fuzz: $(FUZZ_TARGETS:%=fuzz/%) ## Fuzz every reader briefly; FUZZ_SECONDS=600 for longer

fuzz/%: $(FUZZ_BUILD)/% $(FUZZ_BUILD)/seeds
	@tests/fuzz/run.sh $(FUZZ_BUILD) $* $(FUZZ_SECONDS)

$(FUZZ_BUILD)/seeds: tests/fuzz/seeds.js tests/data/packets.jsonl $(BUILD)/motiond | need-node
	@rm -rf $@
	@node $< $(BUILD)/motiond $@

# Tracing each comparison of the filters' arithmetic would cost much and guide nothing.
$(FUZZ_BUILD)/filters/%.o: FUZZ_COVERAGE := -fno-sanitize-coverage=trace-cmp
$(FUZZ_BUILD)/%.o: %.c | $(SETUP)
	@mkdir -p $(@D)
	@echo "CC $< (fuzz)"
	@$(FUZZ_CC) -fsanitize=fuzzer-no-link $(FUZZ_COVERAGE) $(LANGUAGE) -MMD -MP -c $< -o $@

$(FUZZ_BUILD)/core.a: $(FUZZ_CORE)
	@rm -f $@
	@$(AR) rcs $@ $^

$(FUZZ_TARGETS:%=$(FUZZ_BUILD)/%): $(FUZZ_BUILD)/%: $(FUZZ_BUILD)/tests/fuzz/fuzz_%.o $(FUZZ_BUILD)/core.a
	@$(FUZZ_CC) -fsanitize=fuzzer $^ $(FUZZ_WRAPPED:%=-Wl,--wrap=%) $(LDLIBS) -o $@

-include $(patsubst %.c,$(FUZZ_BUILD)/%.d,$(filter %.c,$(C_FILES)))
