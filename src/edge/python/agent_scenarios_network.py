"""Sends a Python child's connections to its run's relay, or has them checked where they are to go straight out."""

import _socket
import os
import socket
import weakref

import agent_scenarios_link as link
from agent_scenarios_imports import after_import

# By an address that was looked up, the name that it was asked for by, which is what allowHosts has.
names = {}
# By name, an address from the range that is kept for tests of networks, which leads nowhere by itself.
stand_ins = {}
# By descriptor, where the sockets to declared hosts lead. What they send is not read, so all of it is a write.
declared = {}
# By descriptor, the address of each socket that listens.
servers = {}
# The variables that native code has been given.
proxy = {}


def url_of(kind, address):
    if not isinstance(address, tuple):
        from urllib.parse import quote

        return "unix:" + quote(os.path.join(os.getcwd(), os.fsdecode(address)), safe="")
    host, port = os.fsdecode(address[0]) if isinstance(address[0], bytes) else str(address[0]), address[1]
    protocol = "udp" if kind == _socket.SOCK_DGRAM else "tcp"
    return f"{protocol}://[{host}]:{port}" if ":" in host else f"{protocol}://{host or '0.0.0.0'}:{port}"


def check(kind, address, **more):
    if isinstance(address, tuple):
        address = (names.get(address[:2], address[0]), address[1])
    url = url_of(kind, address)
    return {**link.ask(effect={"kind": "network", "url": url, **more}), "url": url}


def on_connect(sock, address):
    """The audit event, for a socket of the class below the one that is hooked."""
    if "relay" in check(sock.type, address, isConnecting=True):
        check(sock.type, address)


def on_send_to(sock, address):
    if address is not None:
        check(sock.type, address)


def connecting(own):
    def connect(sock, address):
        if link.is_busy():
            return own(sock, address)
        answer = check(sock.type, address, isConnecting=True)
        relay = answer.get("relay")
        declared[sock.fileno()] = answer["url"] if answer.get("isDeclared") and not relay else None
        with link.own_work():
            if not relay:
                return own(sock, address)
            # On loopback this takes no time, so even a socket of asyncio's may wait for it.
            timeout = sock.gettimeout()
            _socket.socket.settimeout(sock, None)
            try:
                result = own(sock, ("::ffff:127.0.0.1" if sock.family == _socket.AF_INET6 else "127.0.0.1", relay["port"]))
                _socket.socket.sendall(sock, relay["request"].encode())
                return result
            finally:
                _socket.socket.settimeout(sock, timeout)

    return connect


def checking(method):
    def send(sock, *args, **options):
        if declared.get(sock.fileno()):
            link.ask(effect={"kind": "network", "url": declared[sock.fileno()]})
        return method(sock, *args, **options)

    return send


def looking_up(own):
    def getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
        name = os.fsdecode(host) if isinstance(host, bytes) else host
        is_for_connection = name and not flags & socket.AI_PASSIVE
        # Now, since with no network the lookup fails, and no connection is ever tried.
        is_asked = is_for_connection and str(port).isdigit() and int(port)
        answer = check(type, (name, port), isConnecting=True) if is_asked else {}
        is_name = "relay" in answer and name != "localhost" and any(map(str.isalpha, name)) and ":" not in name

        def stand_in():
            address = stand_ins.setdefault(name, f"198.18.{len(stand_ins) // 250}.{len(stand_ins) % 250 + 1}")
            return own(address, port, _socket.AF_INET, type or _socket.SOCK_STREAM, proto)

        try:
            # Native code, such as libpq, may be given the address of a declared host.
            found = stand_in() if is_name and not answer["isDeclared"] else own(host, port, family, type, proto, flags)
        except socket.gaierror:
            if not is_name:
                raise
            found = stand_in()
        names.update({address[:2]: name for *_, address in found if is_for_connection})
        return found

    return getaddrinfo


def on_import(_name, file, *_):
    """Native code is not watched, but may heed proxy variables. Python's own clients read os.environ, which putenv leaves alone."""
    if file and "-packages" in file and link.told["isRelayed"] and not proxy:
        proxy.update(link.ask(proxy=True)["variables"])
        for name, value in proxy.items():
            os.putenv(name, value)


def hook_ssl(ssl):
    """Each context comes to trust the relay as it is used, whatever certificates the app has given it."""
    trusting, authority = weakref.WeakSet(), []

    def trust(own):
        def wrap(context, *args, **options):
            if context not in trusting and context.protocol != ssl.PROTOCOL_TLS_SERVER:
                authority[:] = authority or filter(None, [link.ask(authority=True).get("authority")])
                for certificate in authority:
                    ssl.SSLContext.load_verify_locations(context, cadata=certificate)
                    trusting.add(context)
            return own(context, *args, **options)

        return wrap

    ssl.SSLContext.wrap_socket, ssl.SSLContext.wrap_bio = trust(ssl.SSLContext.wrap_socket), trust(ssl.SSLContext.wrap_bio)


def install():
    cls = socket.socket
    listen, close = cls.listen, cls._real_close

    def listening(sock, *args):
        listen(sock, *args)
        servers[sock.fileno()] = url_of(sock.type, sock.getsockname())
        link.report(kind="server", address=servers[sock.fileno()], isUp=True)

    def closing(sock, *args):
        declared.pop(sock.fileno(), None)
        if sock.fileno() in servers:
            link.report(kind="server", address=servers.pop(sock.fileno()), isUp=False)
        close(sock, *args)

    def hook_class(each):
        for name in ("send", "sendall", "sendmsg", "sendfile", "write"):
            if name in vars(each) or (each is cls and hasattr(each, name)):
                setattr(each, name, checking(getattr(each, name)))

    hook_class(cls)
    # ssl.SSLSocket has methods of its own, and is slow to import.
    cls.__init_subclass__ = classmethod(hook_class)
    cls.listen, cls._real_close, cls.connect, cls.connect_ex = listening, closing, connecting(cls.connect), connecting(cls.connect_ex)
    socket.getaddrinfo = looking_up(socket.getaddrinfo)
    if not link.told["isRelayed"]:
        return
    # As in ../child/proxy-variables.ts.
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"):
        os.environ.pop(name, None)
    after_import("ssl", hook_ssl)
    # With aiodns, names would be looked up in native code.
    after_import("aiohttp.resolver", lambda module: setattr(module, "DefaultResolver", module.ThreadedResolver))
