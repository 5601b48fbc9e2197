{% extends "common.c" %}
{% block build %}
 *   {{ mpicc }} -O1 repro.c -o repro -Wl,-rpath,{{ prefix }}/lib -lm
{% endblock %}
{% block start %}
 *   {{ mpiexec }} -n {{ p.world }} env MALLOC_CHECK_=3 LD_PRELOAD=libc_malloc_debug.so.0 ./repro
{% endblock %}
{% block includes %}
#include <mpi.h>
{% if p.form == "persistent" %}
#if defined OPEN_MPI && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define {{ call.function }} {{ call.function|replace("MPI_", "MPIX_") }}
#endif
{% endif %}
{% endblock %}
{% block library %}
typedef MPI_Request request_t;
static MPI_Comm team, comm;
{% if call.constructor %}

static MPI_Datatype derived(const char *buffer)
{
    MPI_Datatype type;
    (void)buffer;
    MPI_Type_{{ call.constructor }}, &type);
    MPI_Type_commit(&type);
    return type;
}
{% endif %}
{% if call.per_peer %}

/* A peer with a length gets its block as one element of a longer type. */
static MPI_Datatype *per_peer(MPI_Datatype plain, const int *lengths, int peers)
{
    MPI_Datatype *types = calloc(peers + 1, sizeof *types);
    for (int peer = 0; peer < peers; peer++) {
        types[peer] = plain;
        if (lengths[peer] > 0)
            MPI_Type_contiguous(lengths[peer], plain, &types[peer]), MPI_Type_commit(&types[peer]);
    }
    return types;
}
{% endif %}
{% if call.user_op %}

static MPI_Op op;

static void user_function(void *in, void *inout, int *length, MPI_Datatype *type)
{
    const struct block whole = {0};
    (void)type;
    for (size_t i = 0; i < (size_t)*length * {{ data.words }}; i++)
        *place(inout, &whole, i) = combine(*place(in, &whole, i), *place(inout, &whole, i));
}
{% endif %}
{% if not carries_data or p.data == "cancel" %}

static void share(double *value, int from) { MPI_Bcast(value, 1, MPI_DOUBLE, from, team); }
{% endif %}

static void collective(char *src, char *dst, MPI_Request *request)
{
    (void)src, (void)dst, (void)request;
    {{ call.function }}(
{% for argument in call.arguments %}
        {{ argument }},
{% endfor %}
        comm{{ ", MPI_INFO_NULL" if p.form == "persistent" }}{{ ", request" if p.form != "blocking" }});
}

static void prepare(char *src, char *dst, int k, MPI_Request *request)
{
{% if p.form == "persistent" %}
    (void)k;
    collective(src, dst, request);
{% else %}
    (void)src, (void)dst, (void)k, (void)request;
{% endif %}
}

static void complete(MPI_Request *requests, char **src, char **dst)
{
{% if p.form == "persistent" %}
    (void)src, (void)dst;
{% endif %}
    for (int k = 0; k < IN_FLIGHT; k++)
{% if p.form == "persistent" %}
        MPI_Start(&requests[k]);
{% else %}
        collective(src ? src[k] : NULL, dst ? dst[k] : NULL, &requests[k]);
{% endif %}
{% if p.form != "blocking" %}
    for (int k = IN_FLIGHT - 1; k >= 0; k--)
        MPI_Wait(&requests[k], MPI_STATUS_IGNORE);
{% endif %}
}
{% if p.form == "persistent" %}

static void release(MPI_Request *request) { MPI_Request_free(request); }
{% endif %}
{% endblock %}
{% block main %}
    int world_rank, world_size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    REQUIRE(world_size == WORLD);
    for (int i = 0; i < RANKS; i++)
        rank = members[i] == world_rank ? i : rank;
{% if p.via == "create" %}
    MPI_Group all, group;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, RANKS, members, &group);
    MPI_Comm_create(MPI_COMM_WORLD, group, &team);
{% elif p.world == p.ranks and p.members == "first" and p.via != "split" %}
    team = MPI_COMM_WORLD;
{% else %}
    MPI_Comm_split(MPI_COMM_WORLD, rank < 0 ? MPI_UNDEFINED : 0, rank, &team);
{% endif %}
    if (rank >= 0) {
        comm = team;
{% if p.via == "dup" %}
        MPI_Comm_dup(team, &comm);
{% elif p.via == "inter" %}
        MPI_Comm half;
        MPI_Comm_split(team, rank < RANKS / 2, 0, &half);
        MPI_Intercomm_create(half, 0, team, rank < RANKS / 2 ? RANKS / 2 : 0, 1, &comm);
{% endif %}
{% set topology = call.topology %}
{% if not topology %}
{% elif topology.sizes %}
        MPI_Cart_create(comm, {{ topology.dimensions }}, (int[]){{ topology.sizes }}, (int[]){ {{- topology.periodic }}, {{ topology.periodic -}} }, 0, &comm);
{% elif topology.ends %}
        MPI_Graph_create(comm, RANKS, (int[]){{ topology.ends }}, (int[]){{ topology.edges }}, 0, &comm);
{% else %}
        {{ topology.tables[0] }}
        {{ topology.tables[1] }}
        static int weights[RANKS];
        MPI_Dist_graph_create_adjacent(comm, {{ topology.degrees[0] }}, sources[rank], weights,
                                       {{ topology.degrees[1] }}, destinations[rank], weights, MPI_INFO_NULL, 0, &comm);
{% endif %}
{% if call.user_op %}
        MPI_Op_create(user_function, {{ 1 if p.op == "user_sum" else 0 }}, &op);
{% endif %}
        run();
    }
    MPI_Finalize();
{% endblock %}
