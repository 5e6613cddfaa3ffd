# SPDX-License-Identifier: GPL-2.0

# Outside a kernel's source there is no Kconfig to ask.
ifneq ($(KBUILD_EXTMOD),)
CONFIG_PROF_METRICS := m
CONFIG_PROF_METRICS_KUNIT_TEST :=
endif

obj-$(CONFIG_PROF_METRICS) := prof_metrics.o
obj-$(CONFIG_PROF_METRICS_KUNIT_TEST) += kunit/

kp_root := $(abspath $(src))
kp_objects = $(patsubst %,module/$(1)/%.o,$(2))

prof_metrics-y := module/main.o
prof_metrics-y += $(call kp_objects,lib,buffer error line memory pool)
prof_metrics-y += $(call kp_objects,kcompat,closewatch ftrace_ips layouts slab_size \
	sysfs_file tracepoints)
prof_metrics-y += $(call kp_objects,profile,account bodies capture capture_setup core \
	counter deferred deferred_end dials exited expr func handoffs histogram keys log manage \
	meter pair recorder references refill reset resource rotation route shard site sleeps \
	slow stack stat switch task ticket tidy trail tree wait wake)
prof_metrics-y += $(call kp_objects,engine,calibrate calibration_funcs call clock \
	dial_memory engine events feed follow gate ips lock_waits pace split state task_filter \
	timing traces wakeups work)
prof_metrics-y += $(call kp_objects,backend,choice fprobe ftrace kretprobe means_due \
	means_hooked means_traced probes kprobes)
prof_metrics-y += $(call kp_objects,symbols,aliases btf btf_file build_id catalog loaded \
	rules select spelling)
prof_metrics-y += $(call kp_objects,instance,apply capturing clients control edit exits \
	following hooks instance lifetime notifier pairs plan refiller status timing values \
	waiting watch)
prof_metrics-y += $(call kp_objects,client,declare names print read registry storage \
	update)
prof_metrics-y += $(call kp_objects,client/collect,caller frees locks net pages percpu \
	returns roles skb_cache slab track unwind vmalloc wakeups)
prof_metrics-y += $(call kp_objects,abi,borrow builds capture_text command dump \
	dump_deferred dump_end dump_traces dump_values dump_waits errors estimate fit metrics \
	names params proc ranges rulefile settings snapshot splits sums sysfs tables views \
	waits)
prof_metrics-$(CONFIG_X86_64) += $(call kp_objects,arch/x86,epilogue handlers restore \
	shared support trampoline) module/kcompat/return_chain.o
prof_metrics-$(CONFIG_ARM64) += $(call kp_objects,arch/arm64,handlers livepatch restore stubs \
	support) module/kcompat/saved_returns.o

ccflags-y += -I$(kp_root)/include -I$(kp_root)/module
ccflags-y += -DKP_VERSION='"$(shell cat $(kp_root)/VERSION)"'
asflags-y += -I$(kp_root)/module -I$(obj)/module/arch/x86

# For module/kcompat/compat.h: KP_KERNEL_HAS_$(1), if the kernel's header $(2) matches $(3).
kp_has = $(shell grep -Eqs '$(strip $(3))' $(srctree)/$(strip $(2)) && echo -DKP_KERNEL_HAS_$(1))
kp_features := $(call kp_has,PCPU_HOT, arch/x86/include/asm/current.h, struct pcpu_hot) \
	$(call kp_has,HINT_UNDEFINED, arch/x86/include/asm/unwind_hints.h, UNWIND_HINT_UNDEFINED) \
	$(call kp_has,SOCK_LENGTH, include/trace/events/sock.h, sock_send_length) \
	$(call kp_has,DROP_RECEIVER, include/trace/events/skb.h, rx_sk) \
	$(call kp_has,RETRANSMIT_ERROR, include/trace/events/tcp.h, TP_PROTO.*sk_buff .skb. int err) \
	$(call kp_has,BULK_PAGE_LIST, include/linux/gfp.h, struct list_head .page_list) \
	$(call kp_has,FTRACE_ARGUMENTS, include/linux/ftrace.h, ftrace_regs_has_args) \
	$(call kp_has,FPROBE_CALLER, include/linux/fprobe.h, unsigned long ret_ip) \
	$(call kp_has,FPROBE_ON_FGRAPH, include/linux/fprobe.h, struct ftrace_regs) \
	$(call kp_has,FPROBE_RHASH, include/linux/fprobe.h, struct rhlist_head)
ccflags-y += $(kp_features)
asflags-y += $(kp_features)

# A hook that could itself be hooked would hang the machine. Only the functions
# that calibration times get ftrace sites.
$(foreach object,$(filter-out module/engine/calibration_funcs.o,$(prof_metrics-y)), \
	$(eval CFLAGS_REMOVE_$(object) += $(CC_FLAGS_FTRACE)))

# Kernels with frame pointers turn tail calls off. kp_calibration_tail() must make one, and
# arm64's handlers rely on them for their speed.
CFLAGS_module/engine/calibration_funcs.o += -foptimize-sibling-calls
CFLAGS_module/arch/arm64/handlers.o += -foptimize-sibling-calls

# The trampoline's numbers come from the compiler, as the kernel's asm-offsets.h does.
targets += module/arch/x86/offsets.s
clean-files += module/arch/x86/offsets.h
$(obj)/module/arch/x86/trampoline.o: $(obj)/module/arch/x86/offsets.h
$(obj)/module/arch/x86/offsets.h: $(obj)/module/arch/x86/offsets.s FORCE
	$(call filechk,offsets,KP_ARCH_X86_OFFSETS_H)
