// SPDX-License-Identifier: GPL-2.0
#include "kcompat/call_target.h"
#include "profile/capture.h"
#include "profile/fast.h"
#include "profile/pair.h"
#include "profile/profile.h"
#include "profile/trail.h"
#include "call.h"
#include "call_site.h"
#include "state.h"
#include "task_filter.h"

#ifndef CONFIG_FUNCTION_GRAPH_TRACER
atomic_t kp_pauses;
#endif

/* While paused, the current task's calls change nothing but their CPU's counts. */
void kp_call_pause(bool pause)
{
	atomic_add(pause ? 1 : -1, kp_pause_count);
}

/* Gives the current task, or the CPU's NMIs, a state. False if none is free. */
bool kp_call_make_state(struct kp_event *event)
{
	struct kp_cpu *cpu = event->cpu;
	struct kp_identity id = { .key = cpu, .name = "[nmi]" };

	if (!cpu->in_nmi) {
		if (!current->pid)
			event->gate->idle = current;
		kp_identify(current, &id);
	}
	/* Nobody looks for the state of NMIs, or of a task that has had its last switch. */
	cpu->task = cpu->in_nmi || cpu->dying ? kp_tasks_take(&cpu->core->tasks, &id) :
						kp_tasks_add(&cpu->core->tasks, &id);
	if (!cpu->task)
		return false;
	kp_keys_check(cpu, event->covered);
	/* If the CPU is halted, the task's sleep counts from here. */
	kp_switch_halt(cpu, cpu->halted, event->now);
	return true;
}

/*
 * A frame with the same slot as a new call is either its tail caller, or has
 * returned unseen. It is the latter if the slot holds the address after a direct
 * call of this very function: a tail call would find an exit stub there.
 */
static bool called_directly(const struct kp_call *call)
{
	/* The ftrace site is at the function's start, or after its ENDBR. */
	return IS_ENABLED(CONFIG_X86_64) && call->ip - kp_call_target(*(unsigned long *)call->slot) <= 4;
}

/* Counts a call that gets no frame. Returns the profiles that have lost it, and not left it out. */
static u8 lose_wanted(struct kp_cpu *cpu, const struct kp_wanted *wanted, enum kp_loss why)
{
	u8 lost = wanted->profiles;
	unsigned int index;

	kp_for_each_index(index, kp_stack_outside(cpu, wanted->profiles))
		if (!wanted->funcs[index]->under)
			lost &= ~BIT(index);
	kp_skip_calls(cpu, wanted->profiles & ~lost, 1);
	kp_lose_calls(cpu, lost, why);
	return lost;
}

/* A tail call from a timed function finds an exit stub where it would else find that one's site. */
static unsigned long site_of(const struct kp_task *task, unsigned long ret)
{
	const struct kp_frame *frame;

	for (frame = task->top; kp_engine_is_stub(ret) && kp_frame_is_call(frame); frame--)
		ret = frame->ret;
	return ret;
}

/* Returns the call's first frame, or NULL. */
static struct kp_frame *push(struct kp_event *event, struct kp_call *call)
{
	struct kp_cpu *cpu = event->cpu;
	const struct kp_frame *top;
	struct kp_wanted wanted;

	kp_stack_ask(cpu, call->ip, kp_scope(cpu, event->covered), &wanted);
	event->blamed = wanted.profiles;
	if (!wanted.profiles)
		return NULL;
	if (!cpu->task && !kp_call_make_state(event)) {
		lose_wanted(cpu, &wanted, KP_LOST_NO_STACK);
		return NULL;
	}
	if (cpu->in_nmi && !kp_task_in_call(cpu->task))
		event->gate->nmi_began = event->now;

	/* The callees of a frame that returned unseen may still lie on top of it. */
	for (top = cpu->task->top; top->slot < call->floor;)
		top--;
	if (call->floor == top->slot && call->ret == top->ret && called_directly(call))
		call->floor++;
	if (call->floor == top->slot && !call->exit)
		call->lead += cpu->core->costs.tail;
	if (unlikely(cpu->core->counting))
		call->site = site_of(cpu->task, call->ret);
	return kp_stack_enter(cpu, call, &wanted, event->now);
}

/* The profiles of the call whose last frame is @last. */
static u8 profiles_of(struct kp_frame *last)
{
	const struct kp_frame *frame;
	u8 profiles = 0;

	for (frame = kp_frame_first(last); frame <= last; frame++)
		profiles |= BIT(kp_frame_index(frame));
	return profiles;
}

static bool begins_interrupt(const struct kp_event *event, const struct kp_call *call)
{
	return kp_selected_func(event->cpu->core, __ffs(event->blamed), call->ip)->level;
}

static noinline enum kp_exit enter_slowly(struct kp_event *event, struct kp_call *call, u64 now)
{
	const struct kp_costs *costs = &event->cpu->core->costs;
	s64 untimed, in_vain = kp_event_may_be_fast(event) ? costs->missed :
			       event->count ? costs->run_down : 0;
	struct kp_frame *frame;
	enum kp_exit exit;

	event->cpu->offline = false;
	kp_event_begin(event, now);
	if (!call->exit)
		call->lead = costs->slow_entry.outer + in_vain;
	frame = push(event, call);
	exit = frame ? kp_frame_exit(frame) : KP_EXIT_NONE;
	untimed = frame ? 0 : costs->refused;
	if (frame && !call->exit) {
		kp_task_blame(event->cpu->task, event->blamed, call->lead);
		untimed = costs->slow_entry.inner;
	}
	kp_event_steer(event);
	/* The call may be what begins an interrupt, before the preempt count shows that. */
	if (!frame && event->count && !event->cpu->in_nmi && (event->cpu->core->under & event->blamed) &&
	    begins_interrupt(event, call))
		event->count = 0;
	kp_event_end(event, untimed);
	return exit;
}

/*
 * Counts a call where no hook can run. A freeze does not keep such a CPU out, so this
 * touches only its own counts, and cannot ask which tasks or paths are in scope. The
 * call is lost to the profiles that would have recorded it wherever it was made.
 */
static noinline void lose_unseen(struct kp_cpu *cpu, const struct kp_call *call)
{
	const struct kp_core *core = cpu->core;

	if (call->context || !kp_is_working())
		kp_lose_calls(cpu, kp_ips_profiles(call->ip) & core->running & ~core->under & ~kp_filtered,
			      KP_LOST_UNSEEN);
}

/* The trampoline's counting, for the other ways in. Returns whether a dial has counted the call. */
static bool count_quickly(struct kp_gate *gate, unsigned long ip)
{
	u32 table, tag = kp_tally_ip(ip);
	struct kp_dial *dial;

	for (table = 0; table < KP_DIAL_TABLES; table++) {
		dial = &raw_cpu_ptr(gate->dials->tables[table])->dials[kp_dial_place(tag)];
		if (READ_ONCE(dial->tag) == tag && kp_dial_turn(dial)) {
			gate->counted++;
			return true;
		}
		if (READ_ONCE(dial->tag) == tag || !READ_ONCE(dial->tag))
			break;
		gate->further++;
	}
	return false;
}

/* Returns the kind of exit to arrange, or KP_EXIT_NONE if the call gets no frame. */
enum kp_exit kp_call_enter(struct kp_call *call)
{
	enum kp_exit exit = KP_EXIT_NONE;
	struct kp_event event;
	u64 now;

	call->context = kp_context();
	if (!kp_gate_take(&event)) {
		if (in_nmi())
			kp_lose_calls(event.cpu, kp_ips_profiles(call->ip) & event.cpu->core->running,
				      KP_LOST_UNSEEN);
		return KP_EXIT_NONE;
	}
	if (unlikely(!cpu_online(event.cpu->id) || kp_call_is_paused())) {
		lose_unseen(event.cpu, call);
	} else if (likely(!event.count) || !count_quickly(event.gate, call->ip)) {
		now = kp_clock_now();
		if (!call->exit && kp_event_may_be_fast(&event))
			exit = kp_fast_enter(event.cpu, call->ip, call->slot, call->ret,
					     call->context, now);
		if (!exit && (call->context || !kp_is_working()))
			return enter_slowly(&event, call, now);
	}
	kp_gate_release(&event);
	return exit;
}

/* Counts a call of @ip that the back end cannot follow as lost, and notes @why with the function. */
void kp_call_lose(unsigned long ip, const char *why)
{
	struct kp_call call = { .ip = ip, .context = kp_context() };
	struct kp_wanted wanted;
	struct kp_event event;
	unsigned int index;

	if ((!call.context && kp_is_working()) || !kp_gate_take(&event))
		return;
	if (unlikely(!cpu_online(event.cpu->id))) {
		lose_unseen(event.cpu, &call);
		kp_gate_release(&event);
		return;
	}
	kp_event_begin(&event, kp_clock_now());
	kp_stack_ask(event.cpu, ip, kp_scope(event.cpu, event.covered), &wanted);
	kp_for_each_index(index, lose_wanted(event.cpu, &wanted, KP_LOST_UNSEEN))
		if (!READ_ONCE(wanted.funcs[index]->unseen))
			WRITE_ONCE(wanted.funcs[index]->unseen, why);
	event.blamed = wanted.profiles;
	kp_event_steer(&event);
	kp_event_end(&event, event.cpu->core->costs.refused);
}

/* The view of the task that an NMI hit, or NULL if that is in a hook itself. */
static struct kp_cpu *nmi_victim(struct kp_event *event)
{
	struct kp_cpu *victim = event->gate->cpu;

	if (event->open & KP_GATE_BUSY) {
		if (victim->task && kp_task_in_call(victim->task))
			kp_lose_in_each(event->cpu, kp_keys_covered(victim->task), KP_LOST_INTERRUPTS);
		return NULL;
	}
	/* The gate may be open for the next task, and an NMI cannot close it. */
	if (victim->leaving == current || victim->dying)
		return NULL;
	if (victim->owner != current)
		kp_switch_catch_up(victim, current, event->now);
	return victim;
}

/* An NMI's outermost hooked call has returned, having run for @ran. */
static void charge_victim(struct kp_event *event, s64 ran)
{
	struct kp_cpu *victim = nmi_victim(event);
	struct kp_gate *gate = event->gate;
	u64 now = kp_clock_now();
	s64 span = now - gate->nmi_began;

	if (!victim || !victim->task)
		return;
	kp_switch_nmi(victim, ran);
	victim->task->overhead += span - ran;
	gate->nmi_charged += span;
	gate->nmi_ended = now;
}

/* An NMI handler has just run for @ns. Its hooked calls are charged already. */
void kp_call_nmi_handled(s64 ns)
{
	struct kp_cpu *victim;
	struct kp_event event;
	s64 ticks;

	if (!in_nmi() || !kp_gate_take(&event))
		return;
	event.now = kp_clock_now();
	ticks = kp_ns_to_ticks(&kp_clock.timebase, max_t(s64, ns, 0));
	if ((s64)(event.now - event.gate->nmi_ended) < ticks)
		ticks -= event.gate->nmi_charged;
	event.gate->nmi_charged = 0;
	if (!event.cpu->task || !kp_task_in_call(event.cpu->task)) {
		victim = nmi_victim(&event);
		if (victim && ticks > 0)
			kp_switch_nmi(victim, ticks);
	}
	kp_gate_release(&event);
}

static noinline bool exit_slowly(struct kp_event *event, unsigned long slot, bool region,
				 unsigned long result, unsigned long *ret, u64 now)
{
	struct kp_cpu *cpu = event->cpu;
	const struct kp_costs *costs = &cpu->core->costs;
	s64 untimed = costs->event, lead = 0, ran = 0;
	bool was_open = kp_event_may_be_fast(event);
	struct kp_frame *frame = NULL;
	bool steer = true;

	cpu->offline = !cpu_online(cpu->id);
	/* The idle task has come back by a switch that fired no tracepoint. */
	if (unlikely(cpu->offline) && cpu->owner != current && cpu->leaving == current)
		cpu->leaving = NULL;
	kp_event_begin(event, now);
	if (cpu->task)
		frame = kp_stack_find(cpu->task, slot, region);
	if (frame) {
		*ret = frame->ret;
		steer = !event->open || frame != cpu->task->top ||
			(frame->flags & ~(KP_FRAME_TWIN | KP_FRAME_LOGGED)) != KP_FRAME_NOT_RUNNING;
		untimed = 0;
		if (!region && kp_frame_exit(frame) != KP_EXIT_SHARED) {
			lead = costs->slow_exit.inner + (was_open ? costs->flagged : 0);
			untimed = costs->slow_exit.outer;
		}
		event->blamed = profiles_of(frame);
		kp_task_blame(cpu->task, event->blamed, lead);
		if (cpu->in_nmi)
			ran = -kp_frame_not_running(cpu->task->base, KP_CAUSE_NMI);
		else
			/* In case this is a slow call: exec changes a task's name, and can change its pid. */
			kp_identify(current, &cpu->task->id);
		if (unlikely(cpu->core->pairing) && !region)
			kp_pairs_leave(cpu, frame, result, kp_frame_call_site(frame), now);
		if (unlikely(cpu->core->splitting))
			kp_split_leave(cpu, frame, result);
		kp_stack_leave(cpu, frame, lead, result, now);
		if (unlikely(cpu->core->checking))
			kp_trails_note(cpu, frame, result);
		if (cpu->in_nmi && !kp_task_in_call(cpu->task))
			charge_victim(event, ran + kp_frame_not_running(cpu->task->base, KP_CAUSE_NMI));
	}
	/* A call that merely slept leaves an open gate as it is. */
	if (steer)
		kp_event_steer(event);
	kp_event_end(event, untimed);
	return frame;
}

/* Ends the call at @slot, which returned @result, and gives its return address. False if it has no frame. */
bool kp_call_exit(unsigned long slot, bool region, unsigned long result, unsigned long *ret)
{
	const struct kp_frame *frame = NULL;
	struct kp_event event;
	u64 now;

	if (!kp_gate_take(&event))
		return false;
	now = kp_clock_now();
	if (!region && kp_event_may_be_fast(&event) &&
	    !(unlikely(event.cpu->core->checking) && kp_may_be_error(result)))
		frame = kp_fast_exit(event.cpu, slot, now);
	if (!frame)
		return exit_slowly(&event, slot, region, result, ret, now);
	*ret = frame->ret;
	kp_gate_release(&event);
	return true;
}

bool kp_hook_enter(unsigned long ip, unsigned long sp, unsigned long caller,
		   const unsigned long *args)
{
	struct kp_call call = { .ip = ip, .slot = sp, .ret = caller, .floor = sp, .args = args };

	return !kp_call_skip(ip) && kp_call_enter(&call);
}

void kp_hook_exit(unsigned long sp, unsigned long result)
{
	unsigned long ret;

	kp_call_exit(sp, false, result, &ret);
}
