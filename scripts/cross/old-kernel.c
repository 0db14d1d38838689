// Runs a program with only the system calls of Linux 3.10, on x86 and x86-64.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define JUMP(test, value, yes, no) BPF_JUMP(BPF_JMP | test | BPF_K, value, yes, no)
#define ANSWER(action) BPF_STMT(BPF_RET | BPF_K, action)

// The last call is `finit_module`. An unknown O_TMPFILE is ignored, and a folder cannot be written.
#define RULES(last, open, openat)                                                        \
    LOAD(nr), JUMP(BPF_JGT, last, 0, 1), ANSWER(SECCOMP_RET_ERRNO | ENOSYS),             \
    JUMP(BPF_JEQ, open, 0, 2), LOAD(args[1]), JUMP(BPF_JA, 2, 0, 0),                     \
    JUMP(BPF_JEQ, openat, 0, 3), LOAD(args[2]),                                          \
    JUMP(BPF_JSET, O_TMPFILE & ~O_DIRECTORY, 0, 1), ANSWER(SECCOMP_RET_ERRNO | EISDIR),  \
    ANSWER(SECCOMP_RET_ALLOW)

int main(int argc, char **argv) {
    struct sock_filter rules[] = {
        LOAD(arch), JUMP(BPF_JEQ, AUDIT_ARCH_X86_64, 0, 11), RULES(313, 2, 257), RULES(350, 5, 295),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    char byte;
    if (argc < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) {
        perror("old-kernel");
    } else if (getrandom(&byte, 1, 0) == 1 || open(".", O_TMPFILE | O_WRONLY, 0600) >= 0) {
        fputs("old-kernel: the filter does not hold\n", stderr);
    } else {
        execvp(argv[1], argv + 1);
        perror(argv[1]);
    }
    return 127;
}
