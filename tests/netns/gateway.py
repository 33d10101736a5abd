"""A mock UPnP gateway, for a router that `hosts.rs` has made. It forwards ports with nftables.

Usage: gateway.py OUTER_ADDRESS [refusing | permanent | taken]
"""

import http.server
import re
import socket
import subprocess
import sys
import threading

INNER, PORT = "10.0.0.1", 5000
SSDP = "239.255.255.250"
OUTER, QUIRKS = sys.argv[1], sys.argv[2:]
SERVICE = "urn:schemas-upnp-org:service:WANIPConnection:1"

KEY = ["RemoteHost", "ExternalPort", "Protocol"]
TARGET = ["InternalPort", "InternalClient", "Enabled", "PortMappingDescription", "LeaseDuration"]


def action(name, arguments):
    listed = "".join(
        f"<argument><name>New{it}</name><direction>in</direction></argument>" for it in arguments
    )
    return f"<action><name>{name}</name><argumentList>{listed}</argumentList></action>"


PAGES = {
    "/device": f"<root><device><serviceList><service><serviceType>{SERVICE}</serviceType>"
    "<SCPDURL>/actions</SCPDURL><controlURL>/control</controlURL>"
    "</service></serviceList></device></root>",
    "/actions": f"<scpd><actionList>{action('AddPortMapping', KEY + TARGET)}"
    f"{action('DeletePortMapping', KEY)}</actionList></scpd>",
}


def nft(script):
    subprocess.run(["nft", "-f", "-"], input=script, text=True, check=True)


def add(fields):
    """Returns the code of a UPnP error, if there is one."""
    outer, inner, lease = fields["ExternalPort"], fields["InternalPort"], fields["LeaseDuration"]
    if "refusing" in QUIRKS:
        return 606
    if "permanent" in QUIRKS and lease != "0":
        return 725
    if "taken" in QUIRKS and outer == inner:
        return 718
    nft(f"add element ip upnp ports {{ {outer} : {fields['InternalClient']} . {inner} }}")
    print(f"added {fields['Protocol']} {outer} for {lease} s", flush=True)
    return None


class Control(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200, PAGES[self.path])

    def do_POST(self):
        name = self.headers["SOAPAction"].strip('"').split("#")[1]
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        fields = dict(re.findall(r"<New(\w+)>([^<]*)<", body))
        result, error = "", None
        if name == "GetExternalIPAddress":
            result = f"<NewExternalIPAddress>{OUTER}</NewExternalIPAddress>"
        elif name == "AddPortMapping":
            error = add(fields)
        elif name == "DeletePortMapping":
            nft(f"delete element ip upnp ports {{ {fields['ExternalPort']} }}")
            print(f"deleted {fields['Protocol']} {fields['ExternalPort']}", flush=True)
        content = f"<{name}Response>{result}</{name}Response>"
        if error:
            content = (
                f"<Fault><detail><UPnPError><errorCode>{error}</errorCode>"
                "<errorDescription>No</errorDescription></UPnPError></detail></Fault>"
            )
        self.reply(500 if error else 200, f"<Envelope><Body>{content}</Body></Envelope>")

    def reply(self, status, text):
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())


class Server(http.server.HTTPServer):
    def server_bind(self):
        # The default looks up its own name, and here no resolver answers.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)


# Binding first fails on any machine but such a router.
server = Server((INNER, PORT), Control)
threading.Thread(target=server.serve_forever, daemon=True).start()
nft("""table ip upnp {
    map ports { type inet_service : ipv4_addr . inet_service; }
    chain in {
        type nat hook prerouting priority -100
        iifname eth0 dnat ip addr . port to udp dport map @ports
    }
}""")
searches = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
searches.bind((SSDP, 1900))
group = socket.inet_aton(SSDP) + socket.inet_aton(INNER)
searches.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
print("ready", flush=True)
while True:
    _, asker = searches.recvfrom(2048)
    print("searched", flush=True)
    answer = f"HTTP/1.1 200 OK\r\nLOCATION: http://{INNER}:{PORT}/device\r\n\r\n"
    searches.sendto(answer.encode(), asker)
