/* Preloaded into a command, this asks the simulation before each call that changes a file or
 * talks to a server. It sits below Python, SQLite, DuckDB and deltalake, and so misses none.
 *
 * A question is "operation TAB subject". The answer is 0 to go on, an errno to fail with, or HALF.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define HALF 255
#define HEAD_BYTES 240
#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define OR_FAIL(answer) do { int e = (answer); if (e && e != HALF) return errno = e, -1; } while (0)

static int channel = -1;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

void interpose_on(int descriptor) { channel = descriptor; }

static int ask(const char *operation, const char *subject) {
    if (channel < 0) return 0;
    char question[PATH_MAX + 32];
    unsigned char answer = 0;
    int saved = errno, size = snprintf(question, sizeof question, "%s\t%s", operation, subject);
    pthread_mutex_lock(&turn);
    syscall(SYS_write, channel, question, size);
    long got;
    while ((got = syscall(SYS_read, channel, &answer, 1)) < 0 && errno == EINTR) {}
    if (got != 1) _exit(99); /* The simulation has gone. */
    pthread_mutex_unlock(&turn);
    errno = saved;
    return answer;
}

static int ask_at(const char *operation, int folder, const char *name) {
    if (channel < 0) return 0;
    if (name && name[0] == '/') return ask(operation, name);
    char link[32] = "/proc/self/cwd", path[PATH_MAX];
    if (folder != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
    ssize_t size = readlink(link, path, sizeof path - 1);
    if (size < 1 || path[0] != '/') return 0;
    snprintf(path + size, sizeof path - size, name ? "/%s" : "", name);
    return ask(operation, path);
}

/* The subject is the server's port, the connection, and how the message begins. */
static int ask_server(const char *operation, int descriptor, const char *data, size_t size) {
    struct sockaddr_in peer;
    socklen_t length = sizeof peer;
    int saved = errno;
    if (channel < 0 || getpeername(descriptor, &peer, &length) || peer.sin_family != AF_INET)
        return errno = saved, 0;
    char subject[HEAD_BYTES + 24];
    int at = sprintf(subject, "%d %d ", ntohs(peer.sin_port), descriptor);
    for (size_t i = 0; i < size && i < HEAD_BYTES; i++) subject[at++] = data[i] < 32 ? ' ' : data[i];
    subject[at] = 0;
    int answer = ask(operation, subject);
    if (answer == ECONNRESET) shutdown(descriptor, SHUT_RDWR);
    return answer;
}

static int ask_write(int descriptor, const void *data, size_t *size) {
    int answer = ask_at("write", descriptor, NULL);
    if (answer == HALF) *size = (*size + 1) / 2;
    return answer ? answer : ask_server("send", descriptor, data, *size);
}

ssize_t write(int descriptor, const void *data, size_t size) {
    OR_FAIL(ask_write(descriptor, data, &size));
    return REAL(write)(descriptor, data, size);
}

ssize_t writev(int descriptor, const struct iovec *pieces, int count) {
    size_t size = count ? pieces[0].iov_len : 0;
    OR_FAIL(ask_write(descriptor, count ? pieces[0].iov_base : "", &size));
    return REAL(writev)(descriptor, pieces, count);
}

#define PWRITE(name) ssize_t name(int descriptor, const void *data, size_t size, off_t at) { \
    OR_FAIL(ask_write(descriptor, data, &size));                                             \
    return REAL(name)(descriptor, data, size, at);                                           \
}
PWRITE(pwrite)
PWRITE(pwrite64)

static int open_at(int folder, const char *name, int flags, mode_t mode) {
    if (flags & O_CREAT && faccessat(folder, name, F_OK, 0)) OR_FAIL(ask_at("create", folder, name));
    return REAL(openat)(folder, name, flags, mode);
}

#define OPEN(name, folder, ...) int name(__VA_ARGS__, int flags, ...) { \
    va_list rest;                                                       \
    va_start(rest, flags);                                              \
    mode_t mode = va_arg(rest, mode_t);                                 \
    va_end(rest);                                                       \
    return open_at(folder, path, flags, mode);                          \
}
OPEN(open, AT_FDCWD, const char *path)
OPEN(open64, AT_FDCWD, const char *path)
OPEN(openat, folder, int folder, const char *path)
OPEN(openat64, folder, int folder, const char *path)

int mkdir(const char *path, mode_t mode) {
    if (access(path, F_OK)) OR_FAIL(ask_at("mkdir", AT_FDCWD, path));
    return REAL(mkdir)(path, mode);
}

#define CALL(type, name, parameters, arguments, question) type name parameters { \
    OR_FAIL(question);                                                           \
    return REAL(name) arguments;                                                 \
}
typedef const char *Path;
CALL(int, fsync, (int fd), (fd), ask_at("sync", fd, NULL))
CALL(int, fdatasync, (int fd), (fd), ask_at("sync", fd, NULL))
CALL(int, ftruncate, (int fd, off_t size), (fd, size), ask_at("resize", fd, NULL))
CALL(int, ftruncate64, (int fd, off64_t size), (fd, size), ask_at("resize", fd, NULL))
CALL(int, rename, (Path old, Path new), (old, new), ask_at("rename", AT_FDCWD, new))
CALL(int, renameat, (int a, Path old, int b, Path new), (a, old, b, new), ask_at("rename", b, new))
CALL(int, link, (Path old, Path new), (old, new), ask_at("link", AT_FDCWD, new))
CALL(int, linkat, (int a, Path old, int b, Path new, int flags), (a, old, b, new, flags),
     ask_at("link", b, new))
CALL(int, unlink, (Path path), (path), ask_at("remove", AT_FDCWD, path))
CALL(int, unlinkat, (int at, Path path, int flags), (at, path, flags), ask_at("remove", at, path))
CALL(int, rmdir, (Path path), (path), ask_at("remove", AT_FDCWD, path))
CALL(ssize_t, sendfile64, (int fd, int from, off64_t *at, size_t size), (fd, from, at, size),
     ask_at("write", fd, NULL))
CALL(ssize_t, copy_file_range, (int from, off64_t *a, int fd, off64_t *b, size_t n, unsigned flags),
     (from, a, fd, b, n, flags), ask_at("write", fd, NULL))
CALL(ssize_t, send, (int fd, const void *data, size_t size, int flags), (fd, data, size, flags),
     ask_server("send", fd, data, size))
CALL(ssize_t, recv, (int fd, void *data, size_t size, int flags), (fd, data, size, flags),
     ask_server("receive", fd, "", 0))
