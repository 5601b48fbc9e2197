/* {{ name }}
 *
 * Written by `collcheck repro` for {{ versions }}.
 * It exits 0 where the collective is right. A wrong byte, an error, a crash or a hang makes it fail.
 * A rank exits 3 for a hang in or after the call, and 2 for a time-out before it.
{% if p.job == "threads" %}
 * The case ran its ranks as threads. Here they are processes.
{% endif %}
{% if p.src not in ["host", "read_only", "cuda", "managed", "pinned"] or p.dst not in ["host", "cuda", "managed", "pinned"] %}
 * The case had its buffers in {{ p.src }} and {{ p.dst }} memory. Here host memory is always a plain mapping.
{% endif %}
 *
{% block build %}{% endblock %}
{% for setting in ambient %}
 *   export {{ setting }}
{% endfor %}
{% block start %}{% endblock %}
 */
#define _GNU_SOURCE
{% if data.complex %}
#include <complex.h>
{% endif %}
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
{% block includes %}{% endblock %}

enum { WORLD = {{ p.world }}, RANKS = {{ p.ranks }}, ROUNDS = {{ rounds }}, IN_FLIGHT = {{ p.in_flight }} };
static const int members[RANKS] = {{ members }}; /* The world rank of each rank of the team. */
static int rank = -1;

#define REQUIRE(condition) \
    do { if (!(condition)) { fprintf(stderr, "rank %d: failed: %s\n", rank, #condition); _exit(1); } } while (0)

/* A time-out says nothing about the call unless every rank has reached it. */
static volatile sig_atomic_t reached;

static void on_alarm(int number)
{
    const char *text = reached ? "hang in or after the call\n" : "time-out before the call\n";
    (void)number, (void)!write(STDERR_FILENO, text, strlen(text));
    _exit(reached ? 3 : 2);
}

static void reach_call(void)
{
    if (!reached)
        fprintf(stderr, "rank %d of %d has reached the call\n", rank, RANKS);
    reached = 1;
    alarm({{ timeout }});
}
{% if carries_data %}

typedef {{ data.type }} item;
enum { SRC, DST, BEFORE = 1, AFTER = 2, GUARD = 4096, PERIOD = {{ data.period }} };
{% if not data.sparse %}
/* It differs by rank and buffer, so that filler which was copied from elsewhere shows. */
{% endif %}
#define FILLER {{ 0 if data.sparse else "(0xa5 ^ (unsigned char)(2 * rank + (which == SRC)))" }}
{% if data.derived %}
/* An element of the type is WORDS items at these byte offsets. */
enum { WORDS = {{ data.words }} };
static const long EXTENT = {{ data.extent }}, offsets[WORDS] = {{ data.offsets }};
{% endif %}

/* Each rank's data repeats these values. Each round starts further on. */
static const item inputs[RANKS][PERIOD] = {
{% for row in data.inputs %}
    {{ row }},
{% endfor %}
};
static const size_t bytes[2][RANKS] = {{ data.bytes }};

/* What the buffers hold before and after the call: the data of the ranks [from, to), from their item `first` on.
 * With no rank there, anything is allowed. All other bytes hold filler and must keep it. */
static const struct block {
    int rank, buffer, when;
    size_t offset, items;
    int from, to;
    size_t first;
{% if data.derived %}
    int flat;
{% endif %}
} blocks[] = {
{% for row in data.blocks %}
    {{ row }},
{% endfor %}
    {.rank = -1},
};
{% if data.short_float == "brain" %}

typedef float number;
static number widen(item bits) { return (union { uint32_t bits; float value; }){(uint32_t)bits << 16}.value; }
{% elif data.short_float %}

typedef float number;
static number widen(item bits) { return (union { item bits; _Float16 value; }){bits}.value; }
{% endif %}
{% set number = "number" if data.short_float else "item" %}
{% set widen = "widen" if data.short_float else "" %}
{% if data.operation %}

static {{ number }} combine({{ number }} a, {{ number }} b) { return {{ data.operation }}; }
{% endif %}

static item input(int from, size_t index, int round) { return inputs[from][(index + round{{ " * WORDS" if data.derived }}) % PERIOD]; }

static item *place(char *buffer, const struct block *block, size_t i)
{
{% if data.derived %}
    if (!block->flat)
        return (item *)(buffer + block->offset + i / WORDS * EXTENT + offsets[i % WORDS]);
{% endif %}
    return (item *)(buffer + block->offset) + i;
}

static char *allocate(int which)
{
    size_t size = bytes[which][rank] + 2 * GUARD;
{% if one_sided %}
    static char *mapped[2]; /* The context has to know them, so they are asked for twice. */
    if (mapped[which])
        return mapped[which];
{% endif %}
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(start != MAP_FAILED);
    return {{ "mapped[which] = " if one_sided }}start + GUARD;
}

static void fill(char *buffer, int which, int round)
{
{% if p.src == "read_only" %}
    mprotect(buffer - GUARD, bytes[which][rank] + 2 * GUARD, PROT_READ | PROT_WRITE);
{% endif %}
{% if not data.sparse %}
    memset(buffer - GUARD, FILLER, bytes[which][rank] + 2 * GUARD);
{% endif %}
    for (const struct block *block = blocks; block->rank >= 0; block++)
        for (size_t i = 0; block->rank == rank && block->buffer == which && (block->when & BEFORE) && i < block->items; i++)
            *place(buffer, block, i) = input(block->from, block->first + i, round);
{% if p.src == "read_only" %}
    if (which == SRC)
        mprotect(buffer - GUARD, bytes[which][rank] + 2 * GUARD, PROT_READ);
{% endif %}
}

static void check(char *buffer, int which, int round)
{
    const char *name = which == SRC ? "source" : "destination";
{% if p.src == "read_only" %}
    mprotect(buffer - GUARD, bytes[which][rank] + 2 * GUARD, PROT_READ | PROT_WRITE);
{% endif %}
    for (const struct block *block = blocks; block->rank >= 0; block++) {
        for (size_t i = 0; block->rank == rank && block->buffer == which && (block->when & AFTER) && i < block->items; i++) {
            {{ number }} got = {{ widen }}{{ "(" if widen }}*place(buffer, block, i){{ ")" if widen }};
            {{ number }} want = {{ widen }}{{ "(" if widen }}input(block->from, block->first + i, round){{ ")" if widen }};
{% if data.operation %}
            for (int from = block->from + 1; from < block->to; from++)
                want = combine(want, {{ widen }}{{ "(" if widen }}input(from, block->first + i, round){{ ")" if widen }});
{% endif %}
{% if p.op == "avg" %}
            want /= which == DST ? RANKS : 1;
{% endif %}
{% if data.located %}
            int right = got.value == want.value && got.index == want.index;
{% elif data.tolerance %}
            int right = got == want || (which == DST && {{ "cabsl" if data.complex else "fabsl" }}(got - want) <= {{ data.tolerance }}{{ " * 2" if data.complex }});
{% elif data.logical %}
            int right = got == want || (which == DST && got == (want != 0));
{% else %}
            int right = got == want;
{% endif %}
            if (!right && block->from < block->to) {
{% set format, cast = ("%Lg", "(long double)") if data.real or data.complex or data.located or data.short_float else ("%lld", "(long long)") if data.signed else ("%#llx", "(unsigned long long)") %}
                fprintf(stderr, "rank %d, round %d: the item at byte %td of the %s is {{ format }}, expected {{ format }}\n", rank, round,
                        (char *)place(buffer, block, i) - buffer, name, {{ cast }}got{{ ".value" if data.located }}, {{ cast }}want{{ ".value" if data.located }});
                _exit(1);
            }
            memset(place(buffer, block, i), FILLER, sizeof(item));
        }
    }
{% if not data.sparse %}
    for (long at = -GUARD; at < (long)bytes[which][rank] + GUARD; at++) {
        if ((unsigned char)buffer[at] != FILLER) {
            fprintf(stderr, "rank %d, round %d: byte %ld of the %s is no part of the data, but was written\n", rank, round, at, name);
            _exit(1);
        }
    }
{% endif %}
}
{% else %}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}
{% endif %}
{% for table in call.tables %}
{% if loop.first %}

{% endif %}
{{ table }}
{% endfor %}

{% block library %}{% endblock %}

static void run(void)
{
{% if not carries_data %}
    /* One rank comes late, and those that have to wait for it must not leave before it has entered. */
    request_t request;
    for (int round = 0; round < {{ "ROUNDS" if p.collective == "fanout" else "ROUNDS * RANKS" }}; round++) {
        int late = {{ p.root if p.collective == "fanout" else "round % RANKS" }};
{% if p.form == "persistent" %}
        if (round == 0)
            reach_call(), prepare(NULL, NULL, 0, &request);
{% else %}
        reach_call(), prepare(NULL, NULL, 0, &request);
{% endif %}
        if (rank == late)
            usleep(50000);
        double entered = now();
        reach_call(), complete(&request, NULL, NULL);
        double left = now();
        share(&entered, late);
{% if p.via == "inter" %}
        if ((rank < RANKS / 2) != (late < RANKS / 2))
{% elif p.collective == "fanin" %}
        if (rank == {{ p.root }})
{% endif %}
        {{ "    " if p.via == "inter" or p.collective == "fanin" }}REQUIRE(left >= entered);
    }
{% else %}
    char *src[IN_FLIGHT], *dst[IN_FLIGHT];
    request_t requests[IN_FLIGHT];
    for (int k = 0; k < IN_FLIGHT; k++) {
        src[k] = allocate(SRC), dst[k] = allocate(DST);
{% if p.form == "persistent" %}
        fill(src[k], SRC, ROUNDS + k), fill(dst[k], DST, ROUNDS + k);
        reach_call(), prepare(src[k], dst[k], k, &requests[k]);
{% endif %}
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (int k = 0; k < IN_FLIGHT; k++) {
            fill(src[k], SRC, round + k), fill(dst[k], DST, round + k);
{% if p.form != "persistent" %}
            reach_call(), prepare(src[k], dst[k], k, &requests[k]);
{% endif %}
        }
{% if p.late %}
        if (rank == {{ (p.root + 1) % p.ranks }})
            usleep(50000);
{% endif %}
        reach_call(), complete(requests, src, dst);
        for (int k = 0; k < IN_FLIGHT; k++) {
{% if p.data == "cancel" %}
            for (size_t i = 0; i < bytes[DST][rank] / sizeof(item) && i < 1000; i++) {
                double on_rank_0 = ((item *)dst[k])[i];
                share(&on_rank_0, 0);
                REQUIRE(((item *)dst[k])[i] == on_rank_0{{ " || rank >= RANKS / 2" if p.via == "inter" }});
            }
{% endif %}
            check(dst[k], DST, round + k), check(src[k], SRC, round + k);
        }
    }
{% endif %}
{% if p.form == "persistent" %}
    for (int k = 0; k < IN_FLIGHT; k++)
        release({{ "&requests[k]" if carries_data else "&request" }});
{% endif %}
}

int main(int argc, char **argv)
{
{% for name, value in forced %}
    setenv({{ name }}, {{ value }}, 1);
{% endfor %}
    signal(SIGALRM, on_alarm);
    alarm({{ timeout + 60 }});
{% block main %}{% endblock %}
}
