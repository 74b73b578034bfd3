"""A server on loopback, for tests and benchmarks."""

import http.client
import json
import os
import re
import subprocess

from built import DRIVER

API = "/dace/api/v1.0/"


class Server:
    def __init__(self, state, *options, **variables):
        self.command = [DRIVER, "serve", "--port", "0", "--state", state, *map(str, options)]
        self.environment = os.environ | variables
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            self.command, env=self.environment, stdout=subprocess.PIPE, text=True
        )
        self.follow_link(self.process.stdout.readline())

    @classmethod
    def at(cls, link):
        """One that something else has started."""
        server = cls.__new__(cls)
        server.follow_link(link)
        return server

    def follow_link(self, text):
        link = re.search(r":(\d+)/(?:\?token=(\w+))?", text)
        self.port, self.token = int(link[1]), link[2]

    def stop(self, kill=False):
        self.process.kill() if kill else self.process.terminate()
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def open(self, method, route, body=None, **headers):
        """The response, with its body unread. A route without a leading slash is DIODE's."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        headers = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | headers
        connection.request(method, route if route[0] == "/" else API + route, body, headers)
        return connection.getresponse()

    def send(self, route, client_id="tester", **fields):
        return self.open("POST", route, json.dumps({"client_id": client_id, **fields}))

    def post(self, route, **fields):
        return json.load(self.send(route, **fields))

    def get(self, route):
        return json.load(self.open("GET", route))

    def submit(self, **fields):
        reply = self.post("run/", **fields)
        assert "ticket" in reply, reply
        return reply["ticket"]

    def output(self, **fields):
        return self.send("run/status/", **fields).read().decode()

    def run(self, client_id="tester", **fields):
        self.submit(client_id=client_id, **fields)
        return self.output(client_id=client_id)

    def finished(self, task, **fields):
        """One of the workbench's runs, once it has ended."""
        ticket, news = self.post(f"/workbench/submit/{task}", **fields), {"ended": None, "next": 0}
        while news["ended"] is None:
            news = self.post("/workbench/follow", ticket=ticket, **{"from": news["next"]})
        return news

    def result(self, task, **fields):
        return self.finished(task, **fields)["result"]
