"""Run Python without the calls and modules that Windows lacks.

`python without_unix.py ARGUMENTS` is `python ARGUMENTS`. Any Python that it starts lacks them too.
"""

import mmap
import os
import runpy
import select
import signal
import subprocess  # first, as it has chosen its Unix ways by the system's name
import sys
import time

MODULES = ("fcntl", "grp", "pty", "pwd", "resource", "syslog", "termios", "tty")
OS_PREFIXES = (
    *("fork", "register_at_fork", "sched_", "posix_", "wait3", "wait4", "waitid", "killpg", "nice"),
    *("getuid", "geteuid", "getgid", "getegid", "getpg", "getsid", "setsid", "setpg", "getloadavg"),
    *("pread", "pwrite", "readv", "writev", "sendfile", "splice", "copy_file_range", "pipe2"),
    *("memfd_", "pidfd_", "eventfd", "mkfifo", "lockf", "fchmod", "fchown", "chown", "fdatasync"),
    *("statvfs", "fstatvfs", "sysconf", "confstr", "pathconf", "uname", "fwalk", "environb"),
    *("get_blocking", "set_blocking", "getxattr", "setxattr"),
    *("O_NONBLOCK", "O_CLOEXEC", "O_NOFOLLOW", "O_DIRECTORY", "O_TMPFILE", "O_PATH", "O_NOCTTY"),
)
KEPT_SIGNALS = ("SIGABRT", "SIGFPE", "SIGILL", "SIGINT", "SIGSEGV", "SIGTERM", "SIG_DFL", "SIG_IGN")
SIGNAL_PREFIXES = ("SIG", "ITIMER", "alarm", "getitimer", "setitimer", "pause", "pthread_", "sig")
SCRIPT = os.path.abspath(__file__)


def remove(module, prefixes, kept=()):
    for name in dir(module):
        if name.startswith(prefixes) and name not in kept:
            delattr(module, name)


class PlainMap(mmap.mmap):
    def __getattribute__(self, name):
        if name == "madvise":
            raise AttributeError(name)
        return super().__getattribute__(name)


class Child(subprocess.Popen):
    def __init__(self, command, **options):
        assert not {"preexec_fn", "pass_fds"} & options.keys()
        if command[0] == sys.executable:
            flags = [word for word in command[1:4] if word in ("-I", "-S", "-P", "-E", "-s", "-B")]
            command = [command[0], *flags, SCRIPT, *command[1 + len(flags) :]]
        super().__init__(command, **options)

    def kill(self):
        self.terminate()


def main():
    os.environ["NUMPY_MADVISE_HUGEPAGE"] = "0"  # or numpy, which sees Linux, calls os.uname
    remove(os, OS_PREFIXES)
    remove(signal, SIGNAL_PREFIXES, (*KEPT_SIGNALS, "signal"))
    remove(mmap, ("MAP_", "PROT_", "MADV_"))
    remove(select, ("poll", "epoll"))
    remove(time, ("clock_", "CLOCK_", "tzset"))
    sys.modules.update(dict.fromkeys(MODULES))
    mmap.mmap, subprocess.Popen = PlainMap, Child
    subprocess._PopenSelector = subprocess.selectors.SelectSelector
    subprocess._USE_POSIX_SPAWN = False

    if sys.path[0] == os.path.dirname(SCRIPT):
        del sys.path[0]
    how, *rest = sys.argv[1:]
    if how == "-m":
        sys.argv = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif how == "-c":
        sys.argv = [how, *rest[1:]]
        exec(rest[0], {"__name__": "__main__"})
    else:
        sys.argv = [how, *rest]
        runpy.run_path(how, run_name="__main__")


if __name__ == "__main__":
    main()
