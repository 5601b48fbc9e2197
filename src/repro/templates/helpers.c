{% if "buffer(" in code %}
/* It has 1 KiB to spare at each end, and is full of a byte that differs by rank. */
static void *buffer(long size, int byte) { return memset(malloc(size + 2048), byte + rank % 16, size + 2048) + 1024; }
{% endif %}
{% if "pages(" in code or "at_page_end(" in code %}
static void *pages(long size)
{
    return mmap(NULL, size + 2 * 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) + 65536;
}
{% endif %}
{% if "at_page_end(" in code %}
static void *at_page_end(long size)
{
    void *end = pages(size + 65536) + (size + 65535) / 65536 * 65536;
    return mprotect(end, 65536, PROT_NONE), end - size;
}
{% endif %}
{% if "gpu_" in code %}
int cuInit(unsigned), cuDevicePrimaryCtxRetain(void **, int), cuCtxSetCurrent(void *), cuCtxSynchronize(void);
int cuMemcpy(void *, const void *, size_t);
{% for memory, function in [("cuda", "cuMemAlloc_v2"), ("managed", "cuMemAllocManaged"), ("pinned", "cuMemAllocHost_v2")] if "in_" ~ memory ~ "(" in code %}
int {{ function }}(void **, size_t{{ ", unsigned" if memory == "managed" }});
static void *in_{{ memory }}(long size)
{
    void *gpu, *start = NULL;
    EXPECT(cuInit(0) || cuDevicePrimaryCtxRetain(&gpu, 0) || cuCtxSetCurrent(gpu), 0);
    EXPECT({{ function }}(&start, size + 2048{{ ", 1" if memory == "managed" }}), 0);
    return start + 1024;
}
{% endfor %}
static void copy(void *to, void *from, long size) { EXPECT(cuMemcpy(to - 1024, from - 1024, size + 2048) || cuCtxSynchronize(), 0); }
{% endif %}
{% if "KEPT(" in code %}
#define KEPT(...) memcpy(malloc(sizeof(__VA_ARGS__)), __VA_ARGS__, sizeof(__VA_ARGS__))
{% endif %}
{% if "WATCHED(" in code %}
/* Behind each array lies a copy that the library does not know of. */
static struct { char *start; size_t size; } arrays[1 << 16];
#define WATCHED(number, type, ...) watch(number, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
static void *watch(uint16_t n, const void *values, size_t size)
{
    arrays[n].start = malloc(2 * size), arrays[n].size = size;
    return memcpy(arrays[n].start + size, values, size), memcpy(arrays[n].start, values, size);
}
#define has_changed(n) (memcmp(arrays[(uint16_t)n].start, arrays[(uint16_t)n].start + arrays[(uint16_t)n].size, arrays[(uint16_t)n].size) != 0)
{% endif %}
{% if "to_bfloat16(" in code %}
static uint16_t to_bfloat16(float value) { return (union { float value; uint32_t bits; }){value}.bits >> 16; }
{% endif %}
{% if "from_bfloat16(" in code %}
static float from_bfloat16(uint32_t bits) { return (union { uint32_t bits; float value; }){bits << 16}.value; }
{% endif %}
{% if "is_near(" in code %}
static int is_near(long double a, long double b, double most) { return a == b || (a - b <= most && b - a <= most); }
{% endif %}
{% if "results" in code %}
/* All ranks must get the same bits. */
static char results[{{ p.world }} * 4096];
{% endif %}
{% if "now()" in code %}
/* One rank comes late, and those that have to wait for it must not leave before it has entered. */
static double entered, left, entries[{{ p.world }}];
static double now(void) { struct timespec it; return clock_gettime(CLOCK_REALTIME, &it), it.tv_sec + it.tv_nsec / 1e9; }
{% endif %}
{% if "is_leaking(" in code %}
/* Whether {{ "the open files have" if gauge.descriptors else "the memory in use has" }} grown in each span of rounds after the first {{ gauge.warm }}. */
static int is_leaking(long rounds)
{
    static long before, spans, growing;
{% if gauge.descriptors %}
    long now = 0;
    for (int file = 0; file < 65536; file++) now += fcntl(file, F_GETFD) >= 0;
    growing += ++spans > {{ gauge.warm }} && now - before >= rounds, before = now;
{% else %}
    long now; FILE *file = fopen("/proc/self/statm", "r");
    now = fscanf(file, "%ld", &now) == 1 ? now * getpagesize() - mallinfo2().fordblks : 0, fclose(file);
    growing += ++spans > {{ gauge.warm }} && now - before >= {{ gauge.bytes }} * rounds, before = now;
{% endif %}
    return spans == {{ gauge.spans }} && growing == {{ gauge.spans - gauge.warm }};
}
{% endif %}
{% if "check_arithmetic(" in code %}
/* These results differ with the rounding mode, and where subnormal numbers become zero. */
static void check_arithmetic(void)
{
    static double first[5];
    volatile double one = 1, little = 0x1.8p-53, least = 0x1p-1022, tiny = 0x1p-1071;
    double now[5] = {one + little, -one - little, one + little / 2, least / 4, tiny * 1e300};
    EXPECT(memcmp(first[0] ? first : memcpy(first, now, sizeof now), now, sizeof now), 0);
}
{% endif %}
