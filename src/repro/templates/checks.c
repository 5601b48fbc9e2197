{% if "ARRAY" in used %}

/* An array that outlives its call. Behind it lies a copy that the library does not know of. */
static struct { char *start; size_t size; } arrays[1 << 16];
#define ARRAY(number, type, ...) ((type *)keep(number, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})))

static void *keep(unsigned short number, const void *values, size_t size)
{
    char *start = arrays[number].start = realloc(arrays[number].start, 2 * size);
    memcpy(start + size, values, arrays[number].size = size);
    return memcpy(start, values, size);
}
{% endif %}
{% if "unchanged" in used %}

static void unchanged(unsigned short number)
{
    if (memcmp(arrays[number].start, arrays[number].start + arrays[number].size, arrays[number].size) != 0)
        FAIL("an array of counts, displacements or types was written");
}
{% endif %}
{% if "again" in used %}

static int again(int condition) { return condition && (sched_yield(), 1); }
{% endif %}
{% if "tally" in used %}

static void tally(const int *indices, int length, int *counts, int limit)
{
    for (int i = 0; i < length && i < limit; i++)
        if (indices[i] >= 0 && indices[i] < limit)
            counts[indices[i]]++;
}
{% endif %}
{% if meets %}

/* An allgather over TCP, apart from the library. Each rank has a connection to every rank, and one from it. */
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#define RANKS(...) (const int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int)
static int to[WORLD], from[WORLD];
struct address { char host[256], port[8]; };
static void progress(void), share_addresses(const struct address *own, struct address *all);

static void connect_ranks(void)
{
    static struct address own = {"127.0.0.1", ""}, all[WORLD];
    struct sockaddr_in bound = {.sin_family = AF_INET, .sin_addr = {htonl({{ "INADDR_ANY" if nodes > 1 else "INADDR_LOOPBACK" }})}};
    struct addrinfo *peer, wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    int listener = socket(AF_INET, SOCK_STREAM, 0), other;
    OK(bind(listener, (void *)&bound, sizeof bound) || listen(listener, WORLD) || getsockname(listener, (void *)&bound, &(socklen_t){sizeof bound}));
{% if nodes > 1 %}
    OK(gethostname(own.host, sizeof own.host));
{% endif %}
    sprintf(own.port, "%d", ntohs(bound.sin_port));
    share_addresses(&own, all);
    for (int i = 0; i < WORLD; i++) {
        OK(getaddrinfo(all[i].host, all[i].port, &wanted, &peer) || connect(to[i] = socket(AF_INET, SOCK_STREAM, 0), peer->ai_addr, peer->ai_addrlen));
        OK(setsockopt(to[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) || write(to[i], &rank, sizeof rank) < 0);
    }
    for (int i = 0; i < WORLD; i++) {
        /* A rank that is late may still need this one's library. */
        while (poll(&(struct pollfd){listener, POLLIN, 0}, 1, 1) < 1)
            progress();
        int connection = accept(listener, NULL, NULL);
        REQUIRE(recv(connection, &other, sizeof other, MSG_WAITALL) == sizeof other && other >= 0 && other < WORLD);
        from[other] = connection;
    }
    close(listener);
}

static size_t waiting_from(int other)
{
    int bytes = 0;
    return ioctl(from[other], FIONREAD, &bytes), bytes;
}

static void announce(const void *own, size_t size, const int *members, int count)
{
    for (int i = 0; i < count; i++)
        send(to[members[i]], own, size, MSG_NOSIGNAL);
}

static int collect(void *all, size_t size, const int *members, int count)
{
    for (int i = 0; i < count; i++)
        if (waiting_from(members[i]) < size)
            return sched_yield(), 0;
    for (int i = 0; i < count && size > 0; i++)
        recv(from[members[i]], (char *)all + i * size, size, MSG_WAITALL);
    return 1;
}

static void gather(const void *own, void *all, size_t size, const int *members, int count)
{
    announce(own, size, members, count);
    while (!collect(all, size, members, count))
        progress();
}
{% if "meet" in used or "gauge" in used or "arrive" in used or "create_team" in used %}

static void meet(const int *members, int count) { gather("", (char[WORLD]){0}, 1, members, count); }
{% endif %}
{% endif %}
{% if "compare" in used %}

/* All ranks must get the same bits. It comes before the check, which leaves filler. */
static void compare(int load, int peer, const int *members, int count)
{
    static char all[WORLD * 4096];
    size_t size = loads[rank][load].bytes[DST] < 4096 ? loads[rank][load].bytes[DST] : 4096;
    gather(memory(load, DST), all, size, members, count);
    if (memcmp(all + peer * size, memory(load, DST), size) != 0)
        FAIL("the result differs from that of rank %d", members[peer]);
}
{% endif %}
{% if "arrive" in used %}

/* One rank comes late, and those that have to wait for it must not leave before it has entered. */
static char has_left[WORLD];

static void arrive(int late, const int *members, int count)
{
    meet(members, count);
    if (rank == members[late]) {
        usleep(50000);
        for (int i = 0; i < count; i++)
            has_left[members[i]] = waiting_from(members[i]) > 0;
    }
}

static void depart(int late, int must_wait, const int *members, int count)
{
    static char all[WORLD][WORLD];
    gather(has_left, all, WORLD, members, count);
    if (must_wait && all[late][rank])
        FAIL("it left before rank %d had entered", members[late]);
}
{% endif %}
{% if "gauge" in used %}

#include <dirent.h>
#include <malloc.h>

/* A leak is growth in every span of rounds after warm-up. */
static void gauge(const int *members, int count)
{
    enum { LENGTH = ROUNDS / {{ gauge.spans }} };
    static long before[2], spans, growing[2];
    long now[2] = {0, 0}, least[2] = { {{- gauge.bytes }}, 1};
    if ((round_number + 1) % LENGTH != 0 || (round_number + 1) / LENGTH < {{ gauge.warm }})
        return;
    meet(members, count);
    FILE *file = fopen("/proc/self/statm", "r");
    DIR *folder = opendir("/proc/self/fd");
    REQUIRE(file && folder && fscanf(file, "%ld", &now[0]) == 1);
    while (readdir(folder))
        now[1]++;
    fclose(file), closedir(folder);
    now[0] = now[0] * getpagesize() - mallinfo2().fordblks;
    for (int i = 0; i < 2; i++) {
        growing[i] += spans > 0 && (now[i] - before[i]) / LENGTH >= least[i];
        if (spans == {{ gauge.spans - gauge.warm }} && growing[i] == spans)
            FAIL("it loses %ld %s in each round", (now[i] - before[i]) / LENGTH, i ? "file descriptors" : "bytes");
        before[i] = now[i];
    }
    spans++;
}
{% endif %}

/* Results that differ with the rounding mode, and where subnormal numbers become zero. */
static void check_arithmetic(void)
{
    static double first[5];
    volatile double one = 1, little = 0x1.8p-53, least = 0x1p-1022, tiny = 0x1p-1071;
    double now[5] = {one + little, -one - little, one + little / 2, least / 4, tiny * 1e300};
    if (memcmp(first[0] ? first : memcpy(first, now, sizeof now), now, sizeof now) != 0)
        FAIL("the rounding mode or the treatment of subnormal numbers was changed");
}
