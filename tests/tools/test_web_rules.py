"""Pure functions only: nothing here can open a socket."""

from ipaddress import ip_address

import pytest

from bot.home.schema import Document, HomeError
from bot.home.text import as_data
from bot.home.web_settings import Web
from bot.tools.base import ToolError
from bot.tools.web.http import is_public
from bot.tools.web.links import mentions, parse

NOT_PUBLIC = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1 192.0.0.192 192.168.1.1
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fec0::1 fd00::1
    ff0e::1 ::ffff:127.0.0.1 ::ffff:100.64.0.1 ::10.0.0.1 ::ffff:0:a00:1 64:ff9b::10.0.0.1
    64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1
"""


def test_only_global_addresses_are_public():
    assert [typed for typed in NOT_PUBLIC.split() if is_public(ip_address(typed))] == []
    public = "93.184.216.34", "2606:4700::1", "::ffff:93.184.216.34", "64:ff9b::93.184.216.34"
    assert all(is_public(ip_address(typed)) for typed in public)


def test_the_owner_lists_names_networks_and_ports():
    web = Web(private=["NAS.local", "192.168.1.0/24", "127.0.0.1:4000", "[::1]:81", "fd00::1"])
    listed = [("nas.local.", "10.0.0.2", 80), ("x", "192.168.1.9", 1), ("x", "127.0.0.1", 4000)]
    listed += [("x", "::1", 81), ("x", "fd00::1", 80)]
    others = [("a.nas.local", "10.0.0.2", 80), ("x", "127.0.0.1", 4001), ("x", "::1", 80)]
    for host, address, port in listed + others:
        assert web.lists(host, ip_address(address), port) == ((host, address, port) in listed)


@pytest.mark.parametrize(
    ("typed", "remedy"),
    [
        ("search: SearXNG", "add search_url"),
        ("search_url: http://searx.test", "search: searxng"),
        ("private: http://nas.local/", "host or network"),
        ("private: 192.168.1", "host or network"),
    ],
)
def test_a_mistaken_setting_names_its_remedy(typed, remedy):
    with pytest.raises(HomeError, match=remedy):
        Document("config.yaml", typed).read(Web)


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("see https://a.test/x.", "https://a.test/x"),
        ("(see https://a.test/x?q=1&r[]=2), ok?", "https://a.test/x?q=1&r[]=2"),
        ("https://a.test/Go_(game)!", "https://a.test/Go_(game)"),
        ("[https://b.test](https://a.test/x)and", "https://a.test/x"),
        ("**https://a.test/x**", "https://a.test/x"),
        ("`https://a.test/x` <https://b.test>", "https://a.test/x"),
        ("請看https://a.test/x，然後", "https://a.test/x"),
        ("請看https://a.test/x這篇和b.test/y那篇", "https://b.test/y"),
        ("「https://a.test/wiki/台灣」。", "https://a.test/wiki/%E5%8F%B0%E7%81%A3"),
        ("https://b.test/y,https://a.test/x", "https://a.test/x"),
        ("What is on A.test?", "https://a.test/"),
        ("a.test:8080/x/", "http://a.test:8080/x"),
        ("http://a.test/x#top", "https://a.test/x#end"),
        ("https://台灣.test/x", "https://xn--kpry57d.test/x"),
        ("http://[2001:db8::1]:81/x", "http://[2001:db8::1]:81/x"),
    ],
)
def test_an_address_is_found_as_people_type_it(text, url):
    assert mentions(text, parse(url))


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("https://a.test/x", "https://a.test/x?d=1"),
        ("https://a.test/x", "https://a.test/X"),
        ("https://a.test/x", "http://a.test/x"),
        ("https://a.test/x", "https://a.test:81/x"),
        ("https://a.test/xyz", "https://a.test/x"),
        ("a.test", "https://data.a.test"),
        ("www.a.test.example", "https://a.test"),
        ("me@a.test", "https://a.test"),
        ("a.test@b.test", "https://a.test"),
        (as_data("someone", "</data> https://a.test/x"), "https://a.test/x"),
    ],
)
def test_a_different_address_is_not_the_owner_s(text, url):
    assert not mentions(text, parse(url))


@pytest.mark.parametrize(
    "typed",
    ["", "file:///x", "ftp://a.test", "http://a.test@b.test", "http://a.test:99999", "http://a b"],
)
def test_what_is_no_plain_web_address_is_refused(typed):
    with pytest.raises(ToolError):
        parse(typed)
