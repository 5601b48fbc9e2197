
enum { SRC, DST, BEFORE = 1, AFTER = 2, GUARD = 4096 };
{% if not data.sparse %}
/* It differs by rank and buffer, so that filler which was copied from elsewhere shows. */
{% endif %}
#define FILLER {{ 0 if data.sparse else "(0xa5 ^ (unsigned char)(2 * rank + (which == SRC)))" }}

/* What a buffer holds before and after a call: the data of the team's ranks [from, to), from their item `first` on.
 * With no rank there, anything is allowed. All other bytes hold filler and must keep it. */
struct block {
    int buffer, when;
    size_t offset, items;
    int from, to;
    size_t first;
    int flat;
};
{% for kind in data.kinds %}
{% set k = loop.index0 %}
{% set number = "float" if kind.short_float else "item" ~ k %}
{% set widen = "widen" ~ k if kind.short_float else "" %}

/* Each rank's {{ kind.name }} data repeats these values, from a place that depends on the stamp and the round. */
typedef {{ kind.type }} item{{ k }};
static const item{{ k }} inputs{{ k }}[][{{ kind.period }}] = {
{% for row in kind.inputs %}
    {{ row }},
{% endfor %}
};
{% if kind.short_float == "brain" %}
static float widen{{ k }}(uint16_t bits) { return (union { uint32_t bits; float value; }){(uint32_t)bits << 16}.value; }
{% elif kind.short_float %}
static float widen{{ k }}(uint16_t bits) { return (union { uint16_t bits; _Float16 value; }){bits}.value; }
{% endif %}
{% if kind.operation %}
static {{ number }} combine{{ k }}({{ number }} a, {{ number }} b) { return {{ kind.operation }}; }
{% endif %}

static item{{ k }} *place{{ k }}(char *start, int flat, size_t i)
{
{% if kind.derived %}
    static const long offsets[] = {{ kind.offsets }};
    return flat ? (item{{ k }} *)start + i : (item{{ k }} *)(start + i / {{ kind.words }} * {{ kind.extent }} + offsets[i % {{ kind.words }}]);
{% else %}
    return (void)flat, (item{{ k }} *)start + i;
{% endif %}
}
{% if kind.user_function and "MPI_Op_create" in used %}

static void {{ kind.user_function }}(void *in, void *inout, int *length, MPI_Datatype *type)
{
    (void)type;
    for (size_t i = 0; i < (size_t)*length * {{ kind.words }}; i++)
        *place{{ k }}(inout, 0, i) = combine{{ k }}(*place{{ k }}(in, 0, i), *place{{ k }}(inout, 0, i));
}
{% endif %}

/* Writes a block, or checks it and leaves filler in its place. */
static void visit{{ k }}(char *start, const struct block *block, size_t shift, int when)
{
    int which = block->buffer;
    for (size_t i = 0; i < block->items; i++) {
        size_t index = (block->first + i + shift * {{ kind.words }}) % {{ kind.period }};
        item{{ k }} *at = place{{ k }}(start + block->offset, block->flat, i);
        if (when == BEFORE) {
            *at = inputs{{ k }}[block->from][index];
            continue;
        }
        {{ number }} got = {{ widen }}(*at), want = {{ widen }}(inputs{{ k }}[block->from][index]);
{% if kind.operation %}
        for (int from = block->from + 1; from < block->to; from++)
            want = combine{{ k }}(want, {{ widen }}(inputs{{ k }}[from][index]));
{% endif %}
{% if kind.average %}
        want /= which == DST ? {{ kind.inputs|length }} : 1;
{% endif %}
{% if kind.located %}
        int right = got.value == want.value && got.index == want.index;
{% elif kind.tolerance %}
        int right = got == want || (which == DST && {{ "cabsl" if kind.complex else "fabsl" }}(got - want) <= {{ kind.tolerance }}{{ " * 2" if kind.complex }});
{% elif kind.logical %}
        int right = got == want || (which == DST && got == (want != 0));
{% else %}
        int right = got == want;
{% endif %}
{% set format, cast = ("%Lg", "(long double)") if kind.real or kind.complex or kind.located or kind.short_float else ("%lld", "(long long)") if kind.signed else ("%#llx", "(unsigned long long)") %}
        if (!right && block->from < block->to)
            FAIL("the item at byte %td of the %s is {{ format }}, expected {{ format }}", (char *)at - start,
                 which == SRC ? "source" : "destination", {{ cast }}got{{ ".value" if kind.located }}, {{ cast }}want{{ ".value" if kind.located }});
        memset(at, FILLER, sizeof *at);
    }
}
{% endfor %}

{% for table in data.tables %}
static const struct block blocks{{ loop.index0 }}[] = { {%- for row in table %}{{ row }}, {% endfor %}{0}};
{% endfor %}

/* The source and the destination of each call, by rank. */
static struct load {
    void (*visit)(char *, const struct block *, size_t, int);
    const struct block *blocks;
    size_t bytes[2];
} loads[WORLD][{{ data.load_count }}] = {
{% for row in data.loads %}
    {{ row }},
{% endfor %}
};
{% set page_end = [p.src == "page_end", p.dst == "page_end"] %}
#define REAR {{ "GUARD" if true not in page_end else "(which == SRC ? " ~ (0 if page_end[0] else "GUARD") ~ " : " ~ (0 if page_end[1] else "GUARD") ~ ")" }}
#define SPAN (GUARD + loads[rank][load].bytes[which] + REAR)

static char *memory(int load, int which)
{
    static char *all[{{ data.load_count }}][2];
    if (!all[load][which]) {
        size_t page = getpagesize(), pages = (SPAN + page - 1) / page * page;
        char *start = mmap(NULL, pages + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        REQUIRE(start != MAP_FAILED && mprotect(start + pages, page, PROT_NONE) == 0);
        all[load][which] = start + GUARD{{ " + (REAR ? 0 : pages - SPAN)" if true in page_end }};
    }
    return all[load][which];
}
{% if gpu %}

int cuInit(unsigned), cuDevicePrimaryCtxRetain(void **, int), cuCtxSetCurrent(void *), cuCtxSynchronize(void);
int cuMemAlloc_v2(char **, size_t), cuMemAllocManaged(char **, size_t, unsigned), cuMemAllocHost_v2(char **, size_t);
int cuMemcpy(char *, const char *, size_t);

/* What the library gets. On the host a twin of it is filled and checked. */
static char *buffer(int load, int which)
{
    static char *all[{{ data.load_count }}][2];
{% for side in ["src", "dst"] if p[side] in ["cuda", "managed", "pinned"] %}
    if (which == {{ side|upper }} && !all[load][which])
        OK({{ {"cuda": "cuMemAlloc_v2", "managed": "cuMemAllocManaged", "pinned": "cuMemAllocHost_v2"}[p[side]] }}(&all[load][which], SPAN{{ ", 1" if p[side] == "managed" }}));
{% endfor %}
    return all[load][which] ? all[load][which] + GUARD : memory(load, which);
}

static void copy(char *to, const char *from, size_t size)
{
    REQUIRE(to == from || (!cuMemcpy(to - GUARD, from - GUARD, size) && !cuCtxSynchronize()));
}
{% else %}
#define buffer(load, which) memory(load, which)
{% endif %}

static void fill(int load, int stamp)
{
    const struct load *own = &loads[rank][load];
    for (int which = SRC; own->visit && which <= DST; which++) {
{% if p.src == "read_only" %}
        mprotect(memory(load, which) - GUARD, SPAN, PROT_READ | PROT_WRITE);
{% endif %}
{% if not data.sparse %}
        memset(memory(load, which) - GUARD, FILLER, SPAN);
{% endif %}
        for (const struct block *block = own->blocks; block->when; block++)
            if (block->buffer == which && (block->when & BEFORE))
                own->visit(memory(load, which), block, stamp + 97ul * round_number, BEFORE);
{% if p.src == "read_only" %}
        mprotect(memory(load, SRC) - GUARD, which == SRC ? SPAN : 0, PROT_READ);
{% endif %}
{% if gpu %}
        copy(buffer(load, which), memory(load, which), SPAN);
{% endif %}
    }
    reach_call();
}
{% if "check" in used %}

static void check(int load, int stamp)
{
    const struct load *own = &loads[rank][load];
    for (int which = DST; own->visit && which >= SRC; which--) {
        char *start = memory(load, which);
{% if p.src == "read_only" %}
        mprotect(start - GUARD, SPAN, PROT_READ | PROT_WRITE);
{% endif %}
{% if gpu %}
        copy(start, buffer(load, which), SPAN);
{% endif %}
        for (const struct block *block = own->blocks; block->when; block++)
            if (block->buffer == which && (block->when & AFTER))
                own->visit(start, block, stamp + 97ul * round_number, AFTER);
{% if not data.sparse %}
        for (long at = -GUARD; at < (long)SPAN - GUARD; at++)
            if ((unsigned char)start[at] != FILLER)
                FAIL("byte %ld of the %s is no part of the data, but was written", at, which == SRC ? "source" : "destination");
{% endif %}
    }
    reach_call();
}
{% endif %}
