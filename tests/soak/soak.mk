SOAK_MINUTES ?= 30

.PHONY: soak
soak: $(BUILD)/motiond node_modules/.package-lock.json ## Run 200 devices for SOAK_MINUTES, and fail if memory or descriptors grow
	MOTIOND=$(abspath $<) SOAK_MINUTES=$(SOAK_MINUTES) node tests/soak/soak.js
