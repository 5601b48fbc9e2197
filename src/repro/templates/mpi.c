{{ variables -}}
{% if "EXPECT(" in code %}
#define EXPECT(...) do { long double it[] = {__VA_ARGS__}; if (it[0] != it[1]) fprintf(stderr, \
    "rank %d: EXPECT(%s) got %.20Lg, expected %.20Lg\n", rank, #__VA_ARGS__, it[0], it[1]), _exit(1); } while (0)
{% endif %}
{% if extensions %}
#if OMPI_MAJOR_VERSION == 4
#include <mpi-ext.h>
{% for function in extensions %}
#define {{ function }} {{ function|replace("MPI_", "MPIX_") }}
{% endfor %}
#endif
{% endif %}

{% include "helpers.c" %}
{{ data -}}
{{ functions }}
int main(void)
{
{{ settings }}    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
{% if checks_codes %}
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
{% if "MPI_COMM_SELF" in code %}
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
{% endif %}
{% endif %}
{{ main }}    return MPI_Finalize();
}
