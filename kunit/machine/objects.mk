# SPDX-License-Identifier: GPL-2.0
#
# The engine and the simulated machine, for the Kbuild files of the KUnit suites and of
# the benchmark. Each sets kp_root to the checkout and kp_up to the way there from its
# own directory, and kp_to_machine to the way here. It then links $(kp_machine_objects).

kp_in_module = $(patsubst %,$(kp_up)/module/%.o,$(1))
kp_all_of = $(patsubst $(kp_root)/module/%.c,%,$(sort $(wildcard $(kp_root)/module/$(1)/*.c)))

# What is compiled against standins.h. machine/absent.c replaces the rest of engine/.
kp_simulated := lib/memory $(filter-out engine/calibrat% engine/traces,$(call kp_all_of,engine))
kp_plain := $(call kp_all_of,lib) $(call kp_all_of,profile) kcompat/sysfs_file
ifeq ($(CONFIG_UML)$(CONFIG_X86_64),yy)
kp_trampoline := y
kp_simulated += arch/x86/handlers arch/x86/restore arch/x86/trampoline kcompat/return_chain
endif

kp_machine_objects := $(patsubst %,$(kp_to_machine)/%.o,absent machine stop) \
	$(call kp_in_module,$(sort $(kp_simulated) $(kp_plain)))

kp_standins := -include $(kp_root)/kunit/machine/standins.h
$(foreach object,$(call kp_in_module,$(kp_simulated) arch/x86/offsets), \
	$(eval CFLAGS_$(object) += $(kp_standins)))

ccflags-y += -I$(kp_root)/include -I$(kp_root)/module -I$(kp_root)/kunit
asflags-y += -I$(kp_root)/module -I$(kp_root)/kunit -I$(obj) $(kp_standins)

# As in the top Kbuild, but with the layouts that this kernel gives the structures.
targets += $(kp_up)/module/arch/x86/offsets.s
clean-files += offsets.h
$(obj)/$(call kp_in_module,arch/x86/trampoline): $(obj)/offsets.h
$(obj)/offsets.h: $(obj)/$(kp_up)/module/arch/x86/offsets.s FORCE
	$(call filechk,offsets,KP_ARCH_X86_OFFSETS_H)
