{% extends "common.c" %}
{% block build %}
 *   {{ mpicc }} -O1 repro.c -o repro -Wl,-rpath,{{ prefix }}/lib -lm
{% endblock %}
{% block start %}
 *   {{ "collcheck nodes " ~ nodes ~ " " if nodes > 1 }}{{ mpiexec }} -n {{ p.world }}{{ " " ~ placing if nodes > 1 }} env MALLOC_CHECK_=3 LD_PRELOAD=libc_malloc_debug.so.0 ./repro
{% endblock %}
{% block includes %}
#include <mpi.h>
{% if extensions %}
#if defined OPEN_MPI && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
{% for function in extensions %}
#define {{ function }} {{ function|replace("MPI_", "MPIX_") }}
{% endfor %}
#endif
{% endif %}
{% endblock %}
{% block variables %}
{% for store, type in [("teams", "MPI_Comm"), ("requests", "MPI_Request"), ("groups", "MPI_Group"), ("types", "MPI_Datatype"), ("ops", "MPI_Op"), ("messages", "MPI_Message"), ("statuses", "MPI_Status"), ("addresses", "void *")] if store in used %}
static {{ type }} {{ store }}[{{ sizes[store] }}];
{% endfor %}
{% endblock %}
{% block library %}
{% if meets %}

static void progress(void)
{
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
}

/* This call is no part of the case, so it passes by any tracer. */
static void share_addresses(const struct address *own, struct address *all)
{
    for (int i = 0; i < WORLD; i++)
        all[i] = *own, PMPI_Bcast(&all[i], sizeof *own, MPI_CHAR, i, MPI_COMM_WORLD);
}
{% endif %}
{% endblock %}
{% block main %}
    int size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    REQUIRE(size == WORLD);
{% if meets %}
    connect_ranks();
{% endif %}
    check_arithmetic(), run(), check_arithmetic();
    alarm({{ timeout + 60 }});
    MPI_Finalize();
{% endblock %}
