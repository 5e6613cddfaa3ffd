/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The subcommands. argv[0] is the subcommand's name, and each returns the exit
 * status. main() flushes stdout and reports a failure to write it.
 */
#ifndef KPROF_COMMANDS_H
#define KPROF_COMMANDS_H

int cmd_check(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_errors(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_html(int argc, char **argv);
int cmd_inflight(int argc, char **argv);
int cmd_leaks(int argc, char **argv);
int cmd_list(int argc, char **argv);
int cmd_merge(int argc, char **argv);
int cmd_metrics(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_serve(int argc, char **argv);
int cmd_slow(int argc, char **argv);
int cmd_status(int argc, char **argv);
int cmd_top(int argc, char **argv);
int cmd_trace(int argc, char **argv);
int cmd_waits(int argc, char **argv);

#endif
