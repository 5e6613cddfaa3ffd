# SPDX-License-Identifier: GPL-2.0
#
# The kernel's build system reads Kbuild, not this file. A "## " comment after
# a target is its line in "make help".

KDIR ?= /lib/modules/$(shell uname -r)/build

NEED := tools/testing/install-packages
RUN := tools/testing/run

.PHONY: all tools clean demo test test-full bench lint help

all: ## Build prof_metrics.ko for the running kernel, or for KDIR=
	@test -d '$(KDIR)' || { \
		echo 'No kernel headers in $(KDIR).'; \
		echo 'Install linux-headers-$(shell uname -r), or set KDIR.'; \
		exit 1; } >&2
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' modules

tools: ## Build tools/kprof/kprof
	$(MAKE) -C tools/kprof

clean: ## Remove what was built in the checkout
	$(MAKE) -C tools/kprof clean
	find . -name .git -prune -o \( -name '*.o' -o -name '*.ko' \
		-o -name '*.mod' -o -name '*.mod.c' -o -name '.*.cmd' \
		-o -name '.*.o.d' -o -name '.tmp_*' -o -name Module.symvers \
		-o -name modules.order -o -name __pycache__ \) \
		-prune -exec rm -rf {} +
	rm -rf build module/arch/x86/offsets.[hs]

demo: ## Show what kprof answers, on a stock kernel in QEMU
	@$(NEED) build qemu tools
	@$(RUN) build >/dev/null
	@$(RUN) shell --timeout 600 --keep build/demo tools/testing/demo.sh

test: ## Run KUnit, and the tests on Debian's 6.1 and 6.12 (pytest's ARGS=)
	@$(NEED) build qemu kernel tools test
	@$(RUN) test -- $(ARGS)

test-full: ## Also run the long tests, on more kernels and back ends
	@$(NEED) build qemu kernel tools test full arm64 clang foreign
	@$(RUN) test --full -- $(ARGS)

bench: ## Measure the profiler's cost (options in ARGS=)
	@$(NEED) build qemu tools bench
	@cd tools/testing && /usr/bin/python3 -m bench $(ARGS)

lint: ## Run the checkers on everything, or on FILES=
	@$(NEED) build lint
	@$(RUN) lint $(FILES)

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z][a-z-]*:.*## / \
		{ printf "  %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

-include $(wildcard tools/packaging/*.mk) Documentation/docs.mk
