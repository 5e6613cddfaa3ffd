// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's end of the command channel; agent.py is the other.
 *
 * It answers one request at a time on a virtio serial port, and sleeps in
 * between, so that it adds next to nothing to a profile.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum op { OP_RUN, OP_WAIT, OP_READ, OP_WRITE, OP_LOG, OP_KILL_ALL, OP_PING };

#define RUN_BACKGROUND	1
#define RUN_HOST	2
#define RUN_ERREXIT	4
#define WRITE_APPEND	1

#define MAX_JOBS	1024
#define CHUNK		65536

/* Followed by a string of @len[0] bytes with its NUL, and @len[1] of data. */
struct request {
	uint32_t op;
	uint32_t arg;
	uint32_t len[2];
};

/* Followed by two outputs. A negative @status is an errno. */
struct reply {
	int32_t status;
	uint32_t len[2];
};

struct buffer {
	char *data;
	size_t len;
};

struct job {
	pid_t pid;
	int output[2];
};

static struct job jobs[MAX_JOBS];
static struct buffer outputs[2];
static const char *port_path;
static int port = -1, kmsg;

static void receive(void *data, size_t len)
{
	while (len) {
		ssize_t got = read(port, data, len);

		if (got <= 0) {
			/* No host, as while a saved guest is restored. */
			usleep(1000);
			continue;
		}
		data += got;
		len -= got;
	}
}

static int write_all(int fd, const void *data, size_t len)
{
	while (len) {
		ssize_t put = write(fd, data, len);

		if (put <= 0)
			return put ? -errno : -EIO;
		data += put;
		len -= put;
	}
	return 0;
}

/* Also opens the port: at first, and after its driver was bound anew. */
static void transmit(const void *data, size_t len)
{
	while (write_all(port, data, len)) {
		close(port);
		usleep(1000);
		port = open(port_path, O_RDWR | O_CLOEXEC);
	}
}

static int read_all(int fd, struct buffer *buffer)
{
	for (;;) {
		ssize_t got;

		buffer->data = realloc(buffer->data, buffer->len + CHUNK);
		if (!buffer->data)
			err(1, "realloc");
		got = read(fd, buffer->data + buffer->len, CHUNK);
		if (got <= 0)
			return got ? -errno : 0;
		buffer->len += got;
	}
}

static void exec_shell(const struct job *job, const char *script, int flags)
{
	const char *shell = flags & RUN_HOST ? "/bin/bash" : "/bin/sh";

	setsid();
	dup2(job->output[0], STDOUT_FILENO);
	dup2(job->output[1], STDERR_FILENO);
	if ((flags & RUN_HOST) && chroot("/host"))
		err(127, "chroot");
	if (chdir("/tmp"))
		err(127, "chdir");
	execl(shell, shell, flags & RUN_ERREXIT ? "-ec" : "-c", script, NULL);
	err(127, "%s", shell);
}

static void job_release(struct job *job)
{
	close(job->output[0]);
	close(job->output[1]);
	job->pid = 0;
}

static struct job *job_find(pid_t pid)
{
	for (int i = 0; i < MAX_JOBS; i++)
		if (jobs[i].pid == pid)
			return &jobs[i];
	return NULL;
}

static int job_start(const char *script, int flags)
{
	struct job *job = job_find(0);

	if (!job)
		return -EMFILE;
	for (int i = 0; i < 2; i++) {
		job->output[i] = memfd_create("output", MFD_CLOEXEC);
		if (fcntl(job->output[i], F_SETFL, O_APPEND))
			err(1, "output file");
	}
	job->pid = fork();
	if (job->pid < 0)
		err(1, "fork");
	if (!job->pid)
		exec_shell(job, script, flags);
	return job->pid;
}

/* Any further request ends the wait with EINTR and the output so far. */
static int job_wait(pid_t pid)
{
	struct job *job = job_find(pid);
	struct pollfd events[] = {
		{ .fd = -1, .events = POLLIN },
		{ .fd = port, .events = POLLIN },
	};
	int status = -EINTR;

	if (!job)
		return -ECHILD;
	events[0].fd = syscall(SYS_pidfd_open, pid, 0);
	if (events[0].fd < 0)
		err(1, "pidfd_open");
	do {
		poll(events, 2, -1);
		/* After a suspend to RAM, the port may report a hang-up. */
		if (events[1].revents & POLLHUP)
			events[1].fd = -1;
	} while (!events[0].revents && events[1].revents != POLLIN);
	close(events[0].fd);

	for (int i = 0; i < 2; i++) {
		lseek(job->output[i], 0, SEEK_SET);
		read_all(job->output[i], &outputs[i]);
	}
	if (events[0].revents & POLLIN) {
		waitpid(pid, &status, 0);
		job_release(job);
	}
	return status;
}

static int kill_all(void)
{
	kill(-1, SIGKILL);
	while (wait(NULL) > 0)
		;
	for (int i = 0; i < MAX_JOBS; i++)
		if (jobs[i].pid)
			job_release(&jobs[i]);
	return 0;
}

static int read_file(const char *path)
{
	int fd = open(path, O_RDONLY), status;

	if (fd < 0)
		return -errno;
	status = read_all(fd, &outputs[0]);
	close(fd);
	return status;
}

static int write_file(const char *path, const void *data, size_t len, int flags)
{
	int mode = flags & WRITE_APPEND ? O_APPEND : O_TRUNC;
	int fd = open(path, O_WRONLY | O_CREAT | mode, 0644), status;

	if (fd < 0)
		return -errno;
	status = write_all(fd, data, len);
	if (close(fd) && !status)
		return -errno;
	return status;
}

/* Return the new records, and EPIPE if some were overwritten unread. */
static int read_log(void)
{
	int status = 0;

	while (read_all(kmsg, &outputs[0]) == -EPIPE)
		status = -EPIPE;
	return status;
}

static int serve(const struct request *request, const char *text)
{
	int pid;

	switch (request->op) {
	case OP_RUN:
		pid = job_start(text, request->arg);
		if (pid < 0 || (request->arg & RUN_BACKGROUND))
			return pid;
		return job_wait(pid);
	case OP_WAIT:
		return job_wait(request->arg);
	case OP_READ:
		return read_file(text);
	case OP_WRITE:
		return write_file(text, text + request->len[0], request->len[1],
				  request->arg);
	case OP_LOG:
		return read_log();
	case OP_KILL_ALL:
		return kill_all();
	case OP_PING:
		return 0;
	}
	return -EINVAL;
}

/*
 * An emulated machine gathers entropy for minutes. Until it has enough, get_random_u32() takes
 * 10,000 instructions, so a load that creates files would change its cost halfway.
 */
static void seed_random(void)
{
	int fd = open("/dev/random", O_WRONLY), bits = 256;

	if (fd < 0 || ioctl(fd, RNDADDTOENTCNT, &bits))
		err(1, "/dev/random");
	close(fd);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: agent PORT");
	port_path = argv[1];
	kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (kmsg < 0)
		err(1, "/dev/kmsg");
	seed_random();
	transmit(&(struct reply){ 0 }, sizeof(struct reply));

	for (;;) {
		struct request request;
		struct reply reply;
		char *payload;

		receive(&request, sizeof(request));
		payload = malloc(request.len[0] + request.len[1]);
		if (!payload)
			err(1, "malloc");
		receive(payload, request.len[0] + request.len[1]);
		reply.status = serve(&request, payload);
		free(payload);

		reply.len[0] = outputs[0].len;
		reply.len[1] = outputs[1].len;
		transmit(&reply, sizeof(reply));
		for (int i = 0; i < 2; i++) {
			transmit(outputs[i].data, outputs[i].len);
			outputs[i].len = 0;
		}
	}
}
