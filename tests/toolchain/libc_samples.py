"""Arguments with which libc's functions succeed and write, chosen by the parameters' names.

A sample is a number, bytes to point to, or a function of the arena that returns either. A parameter
with no sample is a buffer of guard bytes if it is written, and otherwise 0.
"""

import ctypes
import os
import re
import signal
import socket
import struct
import tempfile
import time
from pathlib import Path

#: Its symbols include those of libc, which it needs.
LIBC = ctypes.CDLL("libm.so.6", use_errno=True)
COUNT = 24
TEXT = b"12 drummers drumming, 11 pipers piping\n" * 8
AT_FDCWD = -100

#: Patterns for the functions that cannot be seen writing here, and why.
NOT_CALLED = {
    r"regexec": "it needs a compiled pattern",
    r"forkpty": "it leaves two processes",
    r"setjmp|_setjmp|.*sigsetjmp|getcontext": "it returns twice",
    r"_Unwind_GetIPInfo": "it needs the unwinder's context",
    r"__(mmap|munmap|mprotect|madvise)|.*madvise otherwise": "it changes pages and not bytes",
    r".*PR_GET_(UNALIGN|ENDIAN|FPEMU|FPEXC)": "x86-64 does not have it",
    r".*(BLK|FS_IOC|TIOCMGET|SIOCATMARK).*": "it needs a particular device or file system",
    r".*SIOCGIF(ADDR|NETMASK)": "it needs an Internet socket",
    r".*(FUTEX_\w+REQUEUE_PI)": "it needs a second thread",
    r".*PR_(SCHED_CORE|GET_AUXV|GET_TID_ADDRESS).*": "not every kernel has it",
    r"getlogin_r|__getlogin_r_chk": "it needs a login",
    r"(SYS_)?[lf]?(get|list)xattr": "not every file system has extended attributes",
    r"(SYS_)?(clock_)?nanosleep": "it writes only if it is interrupted",
    r"set(v?buf|buffer)": "it writes in later calls",
    r"pthread_\w+_(destroy|unlock|consistent|signal|broadcast|wait)|sem_destroy"
    r"|posix_spawn\w+_destroy": "it changes nothing in an object that is not in use",
}


def call(name, *arguments):
    function = getattr(LIBC, name)
    function.restype = ctypes.c_long
    return function(*(ctypes.c_long(it) if isinstance(it, int) else it for it in arguments))


def words(*numbers):
    return struct.pack(f"{len(numbers)}q", *numbers)


def text_file(_):
    with tempfile.TemporaryFile() as file:
        file.write(TEXT)
        file.seek(0)
        return os.dup(file.fileno())


def full_pipe(_):
    reader, writer = os.pipe()
    os.write(writer, TEXT)
    return reader


def connected(_):
    ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
    theirs.bind("sender")
    for _ in range(3):
        theirs.send(TEXT)
    theirs.detach()
    return ours.detach()


def listener(_):
    server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    server.bind("listener")
    server.listen()
    client.connect("listener")
    client.detach()
    return server.detach()


def ready_epoll(arena):
    epoll = call("epoll_create1", 0)
    call("epoll_ctl", epoll, 1, full_pipe(arena), struct.pack("<IQ", 1, 7))
    return epoll


def link(_):
    Path("link").symlink_to("a/target/that/is/longer/than/the/buffer")
    return b"link\0"


def ended_child(_):
    return os.posix_spawnp("true", ["true"], {})


def pending_signals(_):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    signal.raise_signal(signal.SIGUSR1)
    return words(1 << signal.SIGUSR1 - 1, *[0] * 15)


def controlling_terminal(_):
    master, slave = os.openpty()
    os.setsid()
    call("ioctl", slave, 0x540E, 0)
    return master


def made_by(name, *before, size=8, after=()):
    """The first word that function `name` stores in its argument after those `before`."""
    place = ctypes.create_string_buffer(8)
    call(name, *before, place, *after)
    return int.from_bytes(place.raw[:size], "little")


def finished_thread(_):
    thread = made_by("pthread_create", after=(0, LIBC.getpid, 0))
    while len([*Path("/proc/self/task").iterdir()]) > 1:
        time.sleep(0.001)
    return thread


def full_queue(_):
    name = f"/stockade-{os.getpid()}".encode()
    queue = call("mq_open", name, os.O_CREAT | os.O_RDWR, 0o600, words(0, 1, COUNT, *[0] * 5))
    call("mq_unlink", name)
    call("mq_send", queue, TEXT, COUNT, 1)
    return queue


def private(arena, create, remove, *arguments):
    """A System V object, which would outlive the process."""
    identifier = call(create, 0, *arguments, 0o600)
    arena.cleanups.append(lambda: call(remove, identifier, 0, 0))
    return identifier


def full_mailbox(arena):
    mailbox = private(arena, "msgget", "msgctl")
    call("msgsnd", mailbox, words(1) + TEXT, COUNT, 0)
    return mailbox


def vector(arena):
    return b"".join(words(arena.place(), 5) for _ in range(COUNT))


def message(arena):
    return words(arena.place(), 6, arena.place(vector(arena)), 2, arena.place(), 32, 0, 0)


def pointer_to(content):
    return lambda arena: words(arena.place(content))


def initialised(name):
    def sample(arena):
        place = arena.place()
        call(name, place, 0)
        return place

    return sample


WIDE = "a wide string that is longer than the count\0".encode("utf-32-le")
DATE = struct.pack("9i4x2q", 0, 0, 0, 2, 2, 100, 9, 999, 0, 0, 0)
DESCRIPTORS = b"\xf8" + bytes(127)
NOW = words(0, 0)

BY_NAME = {
    **dict.fromkeys(["n", "m", "length"], COUNT),
    **dict.fromkeys(["text", "original", "digits"], TEXT[:38] + b"\0"),
    **dict.fromkeys(["offset", "sink_offset"], words(0)),
    **dict.fromkeys(["readable", "writable", "failed"], DESCRIPTORS),
    **dict.fromkeys(["timeout", "nap"], words(0, 1000)),
    **dict.fromkeys(["source", "rest"], pointer_to(b" two words, and more of them than that\0")),
    **dict.fromkeys(["state", "mutex", "condition", "lock", "once"], bytes(56)),
    **dict.fromkeys(["x", "y"], 7.5),
    "path": b"/\0",
    "fd": text_file,
    "sink": lambda _: os.pipe()[1],
    "pipe": full_pipe,
    "socket": connected,
    "listener": listener,
    "epoll": ready_epoll,
    "link": link,
    "folder": lambda _: os.open(".", os.O_RDONLY),
    "file": lambda arena: call("fdopen", text_file(arena), b"r+"),
    "entries": lambda _: call("opendir", b"/"),
    "terminal": controlling_terminal,
    "child": ended_child,
    "signals": pending_signals,
    "others": bytes(128),
    "thread": lambda _: call("pthread_self"),
    "finished": finished_thread,
    "queue": full_queue,
    "mailbox": full_mailbox,
    "segment": lambda arena: private(arena, "shmget", "shmctl", 4096),
    "semaphores": lambda arena: private(arena, "semget", "semctl", 1),
    "counter": lambda _: os.eventfd(3),
    "timer_fd": lambda _: call("timerfd_create", 0, 0),
    "converter": lambda _: call("iconv_open", b"UCS-4LE", b"UTF-8"),
    "polled": lambda arena: struct.pack("ihh", full_pipe(arena), 1, 0) * COUNT,
    "vector": vector,
    "remote": lambda arena: words(arena.place(TEXT), len(TEXT)),
    "remotes": 1,
    "message": message,
    "messages": lambda arena: message(arena) + message(arena),
    "pages": lambda arena: arena.start,
    "actions": initialised("posix_spawn_file_actions_init"),
    "spawning": initialised("posix_spawnattr_init"),
    "program": b"/bin/true\0",
    "arguments": lambda arena: words(arena.place(b"true\0"), 0),
    "routine": LIBC.getpid,
    "compare": LIBC.strcmp,
    "code": LIBC.getpid,
    "items": TEXT,
    "width": 3,
    "room": words(10),
    "left": words(20),
    "line": lambda _: words(0),
    "target": pointer_to(b""),
    "template": b"fileXXXXXX\0",
    "wide": WIDE,
    "wide_source": pointer_to(WIDE),
    "byte": ord("z"),
    "delimiter": ord(","),
    "delimiters": b" ,\0",
    "format": b"%m and a format that is longer than the count\0",
    "values": lambda _: ctypes.create_string_buffer(24),
    "number_format": b"%f\0",
    "date_format": b"%Y\0",
    "year": b"1999\0",
    "date": DATE,
    "seconds": words(1_000_000),
    "numeric": b"127.0.0.1\0",
    "peer": struct.pack("<H", socket.AF_INET) + bytes([0, 80, 127, 0, 0, 1]) + bytes(8),
    "peer_length": 16,
    "family": socket.AF_INET,
    "domain": socket.AF_UNIX,
    "style": socket.SOCK_STREAM,
    "level": socket.SOL_SOCKET,
    "option": socket.SO_TYPE,
    "interface": b"lo".ljust(40, b"\0"),
    "index": 1,
    "user": b"root\0",
    "signal": signal.SIGUSR2,
    "states": os.WEXITED,
    "id_kind": os.P_PID,
    "capacity": 4096,
    "alignment": 16,
    "version": 1,
    "time_base": 1,
    "set_size": 8,
    "error": 12345,
    "header": struct.pack("2i", 0x20080522, 0),
    "adjustment": bytes(208),
}


def kernel_timer(_):
    return made_by("syscall", 222, 0, 0, size=4)


def with_groups(_):
    if not os.getgroups() and os.geteuid() == 0:
        os.setgroups([1, 2])
    return len(os.getgroups())


def with_child(arena):
    ended_child(arena)
    return b""


#: What differs for the functions that match a pattern. `...` is for the parameters with no name.
BY_FUNCTION = {
    r"regerror": {"error": 1},
    r".*_chk": {...: [4096] * 3},
    r"__pread.*_chk": {...: [0, 4096]},
    r"__recv_chk": {...: [4096, 0]},
    r"(SYS_)?copy_file_range": {"sink": text_file},
    r"(SYS_)?splice": {"sink_offset": 0},
    r"(SYS_)?(recv|send)mmsg": {"n": 2},
    r"(SYS_)?sendmmsg": {
        "messages": lambda arena: words(0, 0, arena.place(vector(arena)), 2, 0, 0, 0, 0) * 2,
    },
    r".*SIOCGIFNAME": {"interface": bytes(16) + words(1, 0, 0)},
    r"pthread_setcancel.*": {"state": 0},
    r"(SYS_)?(getpeername|getsockname|accept4?)": {"room": words(2)},
    r".*getcwd.*|.*getdents.*|get(pw|gr).*_r|.*(tty|pts)name_r.*|.*sched_getattr": {"n": 2000},
    r".*affinity.*": {"n": 128},
    r".*getgroups.*": {"n": with_groups},
    r"dirname|__xpg_basename": {"path": b"/usr/lib/\0"},
    r".*(str|wcs)[nl]?cat.*": {"to": bytes([97, 0, 0, 0, 0, 0, 0, 0])},
    r"strlcat|__strlcat_chk": {"to": b"a\0"},
    r"inet_ntop": {"address": b"\xff" * 4, "n": 2**32 - 1},
    r"inet_pton": {"family": socket.AF_INET6, "numeric": b"1::2\0"},
    r"getnameinfo": {"flags": socket.NI_NUMERICHOST | socket.NI_NUMERICSERV},
    r"strtok|(__)?strtok_r": {"text": b"  two words\0"},
    r"vswprintf": {...: [bytes(24)]},
    r"wcsto(d|f|ld|.*l|.max)|__isoc23_wcs.*": {"digits": WIDE},
    r"strto.*_l|strftime_l": {...: [lambda _: call("newlocale", 1, b"C", 0)]},
    r"(__)?get(line|delim)": {"room": words(0)},
    r"wait3?": {"status": with_child},
    r"(SYS_)?(setitimer|timer(fd)?_settime)|mq_setattr|SYS_mq_getsetattr": {"new": bytes(64)},
    r"timer_[gs]ettime": {"timer": lambda _: made_by("timer_create", 0, 0)},
    r"SYS_timer_[gs]ettime": {"timer": kernel_timer},
    r"(SYS_)?p?select6?": {
        "n": 4,
        "readable": b"\x08" + bytes(127),
        "failed": b"\x01" + bytes(127),
        "writable": 0,
    },
    r"(SYS_)?process_vm_readv": {"process": lambda _: os.getpid()},
    r"(SYS_)?mincore": {"n": 4097},
    r"SYS_rt_sigtimedwait": {...: [0, 8]},
    r"__ppoll_chk": {...: [0, 0, 4096]},
    r".*semctl.*": {"index": 0},
    r".*F_(OFD_)?GETLK": {"lock": bytes(32)},
    r".*PR_GET_NAME": {"name": b""},
    r".*FUTEX_(TRY)?LOCK_PI.*": {"word": bytes(4)},
    r".*FUTEX_UNLOCK_PI": {"word": lambda _: struct.pack("i", os.getpid())},
    r".*FUTEX_WAKE_OP": {"word": bytes(4), "change": 5 << 12},
    r"posix_spawn_file_actions_(init)|posix_spawnattr_init": {"actions": b"", "spawning": b""},
    r"posix_spawn_file_actions_add(f?chdir.*|close.*|dup2)": {...: [1, 2]},
    r"posix_spawn_file_actions_addchdir.*": {...: [b"/\0"]},
    r"posix_spawn_file_actions_addopen": {...: [1, b"/\0"]},
    r"posix_spawnattr_set.*": {"spawning": b""},
    r"(posix_spawnattr_set(sig.*|schedparam)|pthread_attr_setschedparam)": {...: [bytes(128)]},
    r"pthread_attr_set(stacksize)": {...: [1 << 20]},
    r"pthread_attr_setschedparam": {"attributes": bytes(56)},
    r"pthread_attr_setscope|pthread_attr_setdetachstate|pthread_attr_setinheritsched": {
        "attributes": b"\xff" * 56
    },
    r"pthread_attr_get.*": {"attributes": bytes(56), "length": b""},
    r"pthread_(mutex|cond|rwlock)_init": {"mutex": b"", "condition": b"", "lock": b""},
    r"pthread_\w+_(timed|clock)\w+|sem_(timed|clock)wait": {...: [NOW, NOW]},
    r"pthread_\w+_clock\w+|sem_clockwait": {...: [0, NOW]},
    r"pthread_timedjoin_np": {...: [words(2**40, 0)]},
    r"pthread_barrier_init": {...: [0, 1]},
    r"pthread_spin_(try)?lock": {"word": struct.pack("i", 1)},
    r"pthread_\w+attr_set(pshared|robust|protocol|clock)": {"word": bytes(4), ...: [1]},
    r"sem_(post|.*wait|getvalue)": {"semaphore": words(1, 0, 0, 0)},
    r"cfset.*": {"settings": bytes(60), ...: [13]},
    r"sigaddset": {"set": bytes(128)},
    r"sigdelset": {"set": b"\xff" * 128},
    r"mbrlen|__mbrlen": {"original": b"\xc3", "length": 1},
}


def for_function(label):
    chosen = dict(BY_NAME)
    for pattern, changes in BY_FUNCTION.items():
        if re.fullmatch(pattern, label):
            chosen |= changes
    return chosen
