# shellcheck shell=bash
# Loopback ports.

# Prints COUNT different ports that the system has just found free, on one line. Needs Node.js.
free_ports() {
  node -e '
    const listen = () => new Promise((resolve) => {
      const server = require("node:net").createServer().listen(0, "127.0.0.1", () => resolve(server));
    });
    Promise.all(Array.from({ length: process.argv[1] }, listen)).then((servers) => {
      console.log(servers.map((server) => server.address().port).join(" "));
      servers.forEach((server) => server.close());
    });
  ' "$1"
}

# is_listening PORT [ADDRESS]
is_listening() { (exec 3<>"/dev/tcp/${2-127.0.0.1}/$1") 2>/dev/null; }

is_port() { [[ $1 =~ ^[1-9][0-9]{0,4}$ ]] && [ "$1" -le 65535 ]; }
