# SPDX-License-Identifier: GPL-2.0

obj-m := prof_metrics.o

pm_root := $(abspath $(src))
pm_sources := $(wildcard $(addprefix $(pm_root)/module/,*.c */*.c))
ifdef CONFIG_X86_64
pm_sources += $(wildcard $(addprefix $(pm_root)/module/hooks/x86/,*.c *.S))
endif
prof_metrics-y := $(addsuffix .o,$(basename $(sort $(pm_sources:$(pm_root)/%=%))))

ccflags-y += -I$(pm_root)/include -DPM_VERSION='"$(shell cat $(pm_root)/VERSION)"'

# A hook that could itself be hooked would hang the machine. Only the functions
# that calibration times get ftrace sites.
$(foreach object,$(filter-out module/hooks/specimen.o,$(prof_metrics-y)), \
	$(eval CFLAGS_REMOVE_$(object) += $(CC_FLAGS_FTRACE)))
