# SPDX-License-Identifier: GPL-2.0
#
#   make                     against the checkout, in which "make" has run
#   make PROF_INCLUDE=DIR PROF_SYMVERS=FILE     against another copy
#   make PROF=n              without metrics, and without prof_metrics

KDIR ?= /lib/modules/$(shell uname -r)/build
PROF_INCLUDE ?= $(CURDIR)/../../include
PROF_SYMVERS ?= $(CURDIR)/../../Module.symvers

flags := -I$(abspath $(PROF_INCLUDE))
ifeq ($(PROF),n)
flags += -DPROF_METRICS_DISABLE
else
symbols := $(abspath $(PROF_SYMVERS))
endif

.PHONY: modules clean
modules clean:
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' KCFLAGS='$(flags)' \
		KBUILD_EXTRA_SYMBOLS='$(symbols)' $@
