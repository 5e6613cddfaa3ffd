# SPDX-License-Identifier: GPL-2.0
#
# Included by the top Makefile. kernel-doc and its Sphinx extension are taken
# from a kernel's source: KERNEL_SOURCE, or else the one that the tests fetch.

BUILD ?= build

.PHONY: docs
docs: ## Build the manual, in build/docs/
	@$(NEED) docs
	tree='$(KERNEL_SOURCE)'; \
	[ -n "$$tree" ] || tree=$$(cd tools/testing && /usr/bin/python3 -B -c \
		'from harness import source; print(source.tree())') || exit; \
	KERNEL_SOURCE=$$(realpath "$$tree") /usr/bin/python3 -B -m sphinx -q -E -W --keep-going \
		-d '$(BUILD)/doctrees' Documentation '$(BUILD)/docs'
	@echo 'The manual is $(BUILD)/docs/index.html'
