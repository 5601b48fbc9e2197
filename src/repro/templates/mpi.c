{% extends "common.c" %}
{% block build %}
 *   {{ mpicc }} -O1 repro.c -o repro -Wl,-rpath,{{ prefix }}/lib -lm
{% endblock %}
{% block start %}
 *   {{ mpiexec }} -n {{ p.world }} env MALLOC_CHECK_=3 LD_PRELOAD=libc_malloc_debug.so.0 ./repro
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

/* All ranks must be on one host. These calls are no part of the case, so they pass by any tracer. */
static void open_board(void)
{
    char name[64];
    sprintf(name, "/collcheck-repro-%d", getpid());
    PMPI_Bcast(name, sizeof name, MPI_CHAR, 0, MPI_COMM_WORLD);
    int shared = shm_open(name, O_RDWR | O_CREAT, 0600);
    REQUIRE(shared >= 0 && ftruncate(shared, sizeof *board) == 0);
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, shared, 0);
    PMPI_Barrier(MPI_COMM_WORLD);
    shm_unlink(name);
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
    open_board();
{% endif %}
    check_arithmetic(), run(), check_arithmetic();
    alarm({{ timeout + 60 }});
    MPI_Finalize();
{% endblock %}
