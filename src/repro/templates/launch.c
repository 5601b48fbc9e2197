/* The process that started the ranks passes these on. */
static void share_addresses(const struct address *own, struct address *all)
{
    REQUIRE(write(STDOUT_FILENO, own, sizeof *own) > 0 && fread(all, sizeof *all, WORLD, stdin) == WORLD);
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

/* Starts this program again for each rank, since UCX does not survive a fork. */
static int launch(int argc, char **argv)
{
    static struct address all[WORLD];
    char *program = realpath("/proc/self/exe", NULL), index[24];
    int lines[WORLD][2], status;
    REQUIRE(argc == {{ nodes + 1 if nodes > 1 else 1 }} && argv[0]);
    for (int i = 0; i < WORLD; i++) {
        sprintf(index, "--rank=%d", i);
        OK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, lines[i]));
        if (vfork() == 0) {
            dup2(lines[i][1], STDIN_FILENO), dup2(lines[i][1], STDOUT_FILENO);
{% if nodes > 1 %}
            execlp("ssh", "ssh", argv[1 + (int[]){{ node_of_each_rank }}[i]], "exec", program, index, (char *)NULL), _exit(1);
{% else %}
            execl(program, program, index, (char *)NULL), _exit(1);
{% endif %}
        }
        close(lines[i][1]);
    }
    for (int i = 0; i < WORLD; i++)
        REQUIRE(recv(lines[i][0], &all[i], sizeof *all, MSG_WAITALL) == sizeof *all);
    for (int i = 0; i < WORLD; i++)
        REQUIRE(write(lines[i][0], all, sizeof all) == sizeof all);
    alarm(0); /* Each rank has its own. */
    while (wait(&status) > 0)
        if (status != 0)
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return 0;
}
