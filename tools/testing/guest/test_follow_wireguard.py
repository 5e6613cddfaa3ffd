# SPDX-License-Identifier: GPL-2.0
"""follow on WireGuard, which does nearly all of its work in other tasks."""

import pytest

from live_kprof import kprof, saved

# Each tunnel joins two network namespaces over a veth pair. The command's
# carries IPv4 packets in IPv4, and the other IPv6 in IPv6, so that some
# functions are only ever called for one of them.
TUNNELS = r"""
tunnel() {
    ip netns add ${1}1; ip netns add ${1}2
    ip link add veth netns ${1}1 type veth peer name veth netns ${1}2
    for end in 1 2; do wg genkey >$1$end.key; done
    for end in 1 2; do
        ns=$1$end peer=$((3 - end))
        ip -n $ns link add wg type wireguard
        ip netns exec $ns wg set wg listen-port 5000 private-key $ns.key \
            peer $(wg pubkey <$1$peer.key) allowed-ips $3$peer \
            endpoint $(printf $5 $2$peer):5000
        ip -n $ns address add $2$end/$4 dev veth $6
        ip -n $ns address add $3$end/$4 dev wg $6
        ip -n $ns link set veth up
        ip -n $ns link set wg up
    done
}
umask 077
tunnel a 10.0.0. 10.1.0. 24 %s
tunnel b fd00:: fd01:: 64 [%s] nodad
"""
WAIT = "until ip netns exec {} ss -Htl | grep -q .; do sleep 0.1; done"


def module_ns(dump):
    return sum(row.self_ns
               for row in dump.find("function", module="wireguard"))


def in_tunnel(script):
    return "-- sh -c '" + script + "'"


@pytest.fixture(name="tunnels")
def fixture_tunnels(guest):
    guest.reusable = False
    guest.modprobe("wireguard", "veth")
    guest.insmod()
    guest.run("mkdir -p /run/netns; " + TUNNELS, host=True, timeout=300)


@pytest.mark.full
@pytest.mark.host
@pytest.mark.machine("icount", "smp")
@pytest.mark.usefixtures("tunnels")
def test_wireguard__is_followed_whole_and_alone(guest, record_property):
    record = "kprof record -q -f :mod:wireguard"
    client = "ip netns exec a1 iperf3 -c 10.1.0.2 -n 8M"
    both = in_tunnel("ip netns exec a2 iperf3 -s -1 & "
                     f"{WAIT.format('a2')}; {client}; wait")

    # One run is recorded in three ways at once.
    guest.run(f"{record} -o all -a -- {record} -o plain -- "
              f"{record} -o followed --follow {both}", host=True, timeout=600)
    whole = module_ns(saved(guest, "all"))
    shares = {name: module_ns(saved(guest, name)) / whole
              for name in ("plain", "followed")}
    assert "--follow" in kprof(guest, "report plain").stdout

    # The acknowledgements that the server's task sends are not the client's.
    server = guest.start("exec ip netns exec a2 iperf3 -s", host=True)
    guest.run(f"{WAIT.format('a2')}; {record} -o all -a -- "
              f"{record} -o server --follow -p {server.pid} -- "
              f"{record} -o client --follow -- {client}",
              host=True, timeout=600)
    whole = module_ns(saved(guest, "all"))
    shares |= {name: module_ns(saved(guest, name)) / whole
               for name in ("client", "server")}

    guest.start("exec ip netns exec b2 iperf3 -s", host=True)
    guest.run(WAIT.format("b2"), host=True)
    other = guest.start("exec ip netns exec b1 iperf3 -c fd01::2 -t 0 -b 20M",
                        host=True)
    guest.run(f"{record},ip6_rcv_core,ip_rcv_core,udp_tunnel*_xmit_skb "
              f"-o all -a -- {record},ip6_rcv_core,ip_rcv_core,"
              f"udp_tunnel*_xmit_skb -o followed --follow -- {client}",
              host=True, timeout=600)
    other.kill()
    everything = saved(guest, "all").calls()
    followed = saved(guest, "followed").calls()
    record_property("figure", "WireGuard's CPU time in scope: " + ", ".join(
        f"{name} {share:.1%}" for name, share in shares.items()))

    assert shares["followed"] >= 0.9 > 0.5 > shares["plain"]
    assert shares["client"] + shares["server"] >= 0.9
    assert everything["udp_tunnel6_xmit_skb"] > 100
    assert "udp_tunnel6_xmit_skb" not in followed
    assert followed["udp_tunnel_xmit_skb"] > 1000
    assert "ip6_rcv_core" not in followed
    if guest.cpus > 1 and shares["client"] < 0.9:
        pytest.xfail(f"the client alone has {shares['client']:.0%} of the "
                     "target's 90%, beside a server with a CPU of its own")
    assert shares["client"] >= 0.9
