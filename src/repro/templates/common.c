/* {{ name }}
 *
 * Written by `collcheck repro` for {{ versions }}.
 * It exits 0 where the library is right. A wrong byte, an error, a crash or a hang makes it fail.
 * A rank exits 3 for a hang in or after the call, and 2 for a time-out before it.
{% if p.job == "threads" %}
 * The case ran its ranks as threads. Here they are processes.
{% endif %}
{% set kept = ["host", "read_only", "page_end", "cuda", "managed", "pinned"] %}
{% if p.src not in kept or p.dst not in kept %}
 * The case had its buffers in {{ p.src }} and {{ p.dst }} memory. Here host memory is always a plain mapping.
{% endif %}
 *
{% block build %}{% endblock %}
{% for setting in ambient %}
 *   export {{ setting }}
{% endfor %}
{% block start %}{% endblock %}
{% if nodes > 1 %}
 * `collcheck nodes {{ nodes }}` makes the hosts on this machine. For real ones, leave it out and put in their names.
{% endif %}
 */
#define _GNU_SOURCE
{% if data.kinds|selectattr("complex")|list %}
#include <complex.h>
{% endif %}
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
{% block includes %}{% endblock %}

enum { WORLD = {{ p.world }}, ROUNDS = {{ rounds }} };
static int rank = -1, round_number;

#define FAIL(...) (fprintf(stderr, "rank %d, round %d: ", rank, round_number), fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), _exit(1))
#define REQUIRE(condition) ((condition) ? (void)0 : FAIL("failed: %s", #condition))
#define OK(call) do { int code = (call); if (code != 0) FAIL("%s returned %d", #call, code); } while (0)
#define EXPECT(actual, expected, what) ((actual) == (expected) ? (void)0 : FAIL("%s is %ld, expected %ld", what, (long)(actual), (long)(expected)))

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
        fprintf(stderr, "rank %d of %d has reached the call\n", rank, WORLD);
    reached = 1;
    alarm({{ timeout }});
}

{% block variables %}{% endblock %}
{% if "numbers" in used %}
static int numbers[{{ sizes.numbers }}];
{% endif %}
{% if data.loads %}
{% include "data.c" %}
{% elif "fill" in used %}

static void fill(int load, int stamp) { (void)load, (void)stamp; }
{% if "check" in used %}
static void check(int load, int stamp) { (void)load, (void)stamp; }
{% endif %}
{% endif %}
{% include "checks.c" %}
{% block library %}{% endblock %}

static void run(void)
{
{{ parts.lasting }}    reach_call();
{{ parts.opening -}}
{% if rounds > 1 %}
    for (; round_number < ROUNDS; round_number++) {
        reach_call();
{% for line in parts.body|lines %}
    {{ line }}
{% endfor %}
    }
    round_number = 0;
{% else %}
{{ parts.body -}}
{% endif %}
{{ parts.closing -}}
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
