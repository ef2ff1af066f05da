.PHONY: generated

generated: $(BUILD)/motiond ## Write the example settings and their reference page from the table
	$< check --example >config/motiond.conf
	$< check --reference >docs/settings-reference.md
