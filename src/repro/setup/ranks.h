/* Starts the ranks as processes, and lets them talk apart from the library. */
#define _GNU_SOURCE
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_RANKS = 256, TO_PARENT = 3 };
static int rank, ranks, everyone[MOST_RANKS];
static void progress(void);

#define MEMBERS(...) (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int)
#define EVERYONE everyone, ranks
#define FAIL(format, ...) (fprintf(stderr, "rank %d, line %d: " format "\n", rank, __LINE__, __VA_ARGS__), _exit(1))
#define OK(...) do { int got = (__VA_ARGS__); if (got < 0) FAIL("%s returned %d", #__VA_ARGS__, got); } while (0)
#define EXPECT(...) do { long double two[] = {__VA_ARGS__}; \
    if (two[0] != two[1]) FAIL("EXPECT(%s) got %.20Lg, expected %.20Lg", #__VA_ARGS__, two[0], two[1]); } while (0)

/* The parent passes each letter on to all whom it names. */
struct letter { struct letter *next; size_t size; long from; char to[MOST_RANKS], bytes[]; };

static int read_all(int line, void *into, size_t size)
{
    for (ssize_t part = 0; size > 0; size -= part, into = (char *)into + part)
        if ((part = read(line, into, size)) <= 0)
            return 0;
    return 1;
}

static struct letter *read_letter(int line)
{
    struct letter head, *whole;
    if (!read_all(line, &head, sizeof head))
        return NULL;
    whole = memcpy(malloc(sizeof head + head.size), &head, sizeof head);
    return read_all(line, whole->bytes, head.size) ? whole : NULL;
}

static void announce(const void *own, size_t size, const int *members, int count)
{
    struct letter *letter = calloc(1, sizeof *letter + size);
    letter->from = rank, memcpy(letter->bytes, own, letter->size = size);
    while (count--)
        letter->to[members[count]] = 1;
    OK(write(TO_PARENT, letter, sizeof *letter + size));
    free(letter);
}

/* Takes the next letter of each member, if all have come. */
static int collect(void *all, size_t size, const int *members, int count)
{
    static struct letter *inbox[MOST_RANKS];
    for (struct letter *letter, **last; poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0; *last = letter) {
        EXPECT(!(letter = read_letter(STDIN_FILENO)), 0);
        for (last = &inbox[letter->from]; *last; last = &(*last)->next) {}
    }
    for (int i = 0; i < count; i++)
        if (!inbox[members[i]])
            return sched_yield(), 0;
    for (int i = 0; i < count; i++) {
        struct letter *letter = inbox[members[i]];
        memcpy((char *)all + i * size, letter->bytes, size < letter->size ? size : letter->size);
        inbox[members[i]] = letter->next, free(letter);
    }
    return 1;
}

static inline void share(const void *own, void *all, size_t size, const int *members, int count)
{
    announce(own, size, members, count);
    while (!collect(all, size, members, count))
        progress();
}

static inline void meet(const int *members, int count) { share("", (char[1]){0}, 0, members, count); }

/* Returns in each rank. Each is a fresh process, since UCX does not survive a fork. `argv` may name a host for each. */
static void start_ranks(int count, int argc, char **argv)
{
    struct pollfd lines[MOST_RANKS];
    int pair[2], status, processes[MOST_RANKS];
    char command[4200];
    for (ranks = 0; ranks < count; ranks++)
        everyone[ranks] = ranks;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (argc == 2 && sscanf(argv[1], "--rank=%d", &rank) == 1)
        return;
    for (int i = 0; i < count; i++) {
        sprintf(command, "exec '%s' --rank=%d 3>&1 1>&2", realpath("/proc/self/exe", NULL), i);
        OK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair));
        if ((processes[i] = fork()) == 0) {
            dup2(pair[1], STDIN_FILENO), dup2(pair[1], STDOUT_FILENO);
            execlp(argc > 1 ? "ssh" : "sh", argc > 1 ? "ssh" : "sh", argc > 1 ? argv[1 + i] : "-c", command, NULL);
            _exit(2);
        }
        lines[i] = (struct pollfd){pair[0], POLLIN, 0}, close(pair[1]);
    }
    for (int left = count; left > 0 && poll(lines, count, -1) > 0;)
        for (int i = 0; i < count; i++) {
            struct letter *letter = lines[i].revents ? read_letter(lines[i].fd) : NULL;
            if (lines[i].revents && !letter) {
                OK(waitpid(processes[i], &status, 0));
                if (WIFSIGNALED(status))
                    fprintf(stderr, "rank %d: %s\n", i, strsignal(WTERMSIG(status)));
                if (status != 0)
                    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
                /* An empty letter tells the others that it has gone. */
                letter = calloc(1, sizeof *letter), letter->from = i, memset(letter->to, 1, count);
                lines[i].fd = -1, left--;
            }
            for (int to = 0; letter && to < count; to++)
                if (letter->to[to])
                    send(lines[to].fd, letter, sizeof *letter + letter->size, MSG_NOSIGNAL);
            free(letter);
        }
    exit(0);
}
