"""iCalendar samples, and real servers on loopback to sync them with."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from wsgiref.simple_server import WSGIRequestHandler, make_server

import httpx


def vevent(uid, summary, start, *lines):
    start = start if start.startswith(";") else f":{start}"
    head = ["BEGIN:VEVENT", f"UID:{uid}", "DTSTAMP:20270101T000000Z", f"SUMMARY:{summary}", f"DTSTART{start}"]
    return "\r\n".join([*head, *lines, "END:VEVENT"])


def vcalendar(*components):
    return "\r\n".join(
        ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Tests//EN", *components, "END:VCALENDAR", ""]
    )


async def load(rote, folder, *components):
    path = folder / "events.ics"
    path.write_bytes(vcalendar(*components).encode())
    return await rote.say(f"@calendar import {path}")


async def agenda(rote, when=None, **words):
    """What findEvents shows, a line for each event."""
    turn = await rote.do("calendar.findEvents", when=when, **words)
    assert turn.status == "done", turn.text
    return [f"{row.group}, {row.lead}: {row.title}" for row in turn.steps[0].result.rows]


class _Running:
    port, _server = 0, None

    def start(self):
        self._server = self._make()
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,))
        self._thread.start()

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._thread.join()
            self._server = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


class Radicale(_Running):
    """One user with one calendar. Its methods are what another device would do."""

    user, password = "ana", "correct horse"

    def __init__(self, folder):
        from radicale import Application, config

        folder.mkdir()
        (folder / "users").write_text(f"{self.user}:{self.password}\n")
        settings = config.load()
        auth = {
            "type": "htpasswd",
            "htpasswd_filename": str(folder / "users"),
            "htpasswd_encryption": "plain",
        }
        storage = {"filesystem_folder": str(folder / "data")}
        settings.update({"auth": auth | {"delay": "0"}, "storage": storage}, "tests")
        self._application = Application(settings)
        self.before = lambda method: None
        """Called ahead of each request, to stage a race."""
        transport = httpx.WSGITransport(self._application)
        self._device = httpx.Client(
            transport=transport, base_url="http://radicale/ana/", auth=(self.user, self.password)
        )
        self._device.request("MKCALENDAR", "work/").raise_for_status()

    def _make(self):
        def serve(environ, respond):
            self.before(environ["REQUEST_METHOD"])
            return self._application(environ, respond)

        return make_server("127.0.0.1", self.port, serve, handler_class=_Quiet)

    def put(self, name, *components):
        self._device.put(f"work/{name}.ics", content=vcalendar(*components)).raise_for_status()

    def delete(self, name):
        self._device.delete(f"work/{name}.ics").raise_for_status()

    @property
    def text(self):
        return self._device.get("work/").text.replace("\r\n ", "")


class Site(_Running):
    """Answers every request with `respond(request) -> (status, headers, body)`, and records it."""

    def __init__(self, respond, tls=None):
        self.respond, self.requests, self._tls = respond, [], tls

    def _make(self):
        site = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                self.rfile.read(int(self.headers.get("Content-Length", 0)))
                site.requests.append(self)
                status, headers, body = site.respond(self)
                with suppress(ConnectionError):
                    self.send_response(status)
                    for name, value in headers.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body.encode())

            do_GET = do_PROPFIND = answer

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        if self._tls:
            server.socket = self._tls.wrap_socket(server.socket, server_side=True)
        return server
