/* Workload B with nothing filled and nothing checked: the least that any harness could cost.
 * It is started under mpiexec, as `bare_b bcast` or `bare_b allreduce`. */
#include <mpi.h>
#include <string.h>
#include <sys/mman.h>

#include "touch.h"

#define BYTES (2UL << 30)

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    MPI_Init(NULL, NULL);
    void *buffer = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(buffer, BYTES, MADV_HUGEPAGE);
    int is_bcast = strcmp(argv[1], "bcast") == 0;
    for (int point = 0; point < 4; point++) {
        MPI_Datatype type = point & 1 ? MPI_C_DOUBLE_COMPLEX : MPI_INT;
        int count = BYTES / (point & 1 ? 16 : 4), blocks = point < 2;
        MPI_Request request = MPI_REQUEST_NULL;
        write_all(buffer, BYTES);
        if (is_bcast && blocks)
            MPI_Bcast(buffer, count, type, 0, MPI_COMM_WORLD);
        else if (is_bcast)
            MPI_Ibcast(buffer, count, type, 0, MPI_COMM_WORLD, &request);
        else if (blocks)
            MPI_Allreduce(MPI_IN_PLACE, buffer, count, type, MPI_SUM, MPI_COMM_WORLD);
        else
            MPI_Iallreduce(MPI_IN_PLACE, buffer, count, type, MPI_SUM, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        read_all(buffer, BYTES);
    }
    return MPI_Finalize();
}
