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

/* An allgather through shared memory, apart from the library. Each pair of ranks takes turns. */
#define RANKS(...) (const int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int)
static struct board { _Atomic long tickets; struct { _Atomic int turn; char part[2][16384]; } from[WORLD][WORLD]; } *board;
static void progress(void);

static void announce(const void *own, size_t size, const int *members, int count)
{
    REQUIRE(size <= sizeof board->from[0][0].part[0]);
    for (int i = 0; i < count; i++) {
        memcpy(board->from[rank][members[i]].part[(board->from[rank][members[i]].turn + 1) % 2], own, size);
        board->from[rank][members[i]].turn++;
    }
}

static int collect(void *all, size_t size, const int *members, int count)
{
    for (int i = 0; i < count; i++) {
        int turn = board->from[rank][members[i]].turn;
        if (board->from[members[i]][rank].turn < turn)
            return sched_yield(), 0;
        memcpy((char *)all + i * size, board->from[members[i]][rank].part[turn % 2], size);
    }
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
static long ticket;

static void arrive(int late, const int *members, int count)
{
    meet(members, count);
    if (rank == members[late])
        usleep(50000), ticket = board->tickets++;
}

static void depart(int late, int must_wait, const int *members, int count)
{
    long all[WORLD];
    ticket = rank == members[late] ? ticket : board->tickets++;
    gather(&ticket, all, sizeof ticket, members, count);
    if (must_wait && ticket < all[late])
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
