import pytest

from chequefields.server.settings import Settings

KEY = {"Authorization": "Bearer sesame"}


def get_error(response):
    return response.status_code, response.json()["code"]


@pytest.mark.parametrize("host", ["127.0.0.1", "::1", "localhost"])
def test_settings_on_loopback_need_no_key(host):
    assert Settings(host=host).api_key is None


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "cheques.example"])
def test_settings_on_other_addresses_need_a_key(host):
    assert "sesame" not in repr(Settings(host=host, api_key="sesame"))
    with pytest.raises(ValueError, match="API key"):
        Settings(host=host, api_key="")


@pytest.mark.parametrize("name", ["https://cheques.example", "cheques.example:443", "*", ""])
def test_settings_refuse_an_allowed_host_that_could_never_match(name):
    with pytest.raises(ValueError, match="without scheme or port"):
        Settings(allowed_hosts=[name])


def test_api_key_guards_every_path_that_is_not_public(keyed_service):
    post, get = keyed_service.post, keyed_service.client.get
    refused = [
        post("read"),
        post("read%0A"),
        post("read", headers={"Authorization": "Bearer no"}),
        get("/metrics"),
        get("/v1/any/later/route"),
    ]
    assert {get_error(response) for response in refused} == {(401, "unauthorized")}
    assert refused[0].headers["WWW-Authenticate"] == "Bearer"
    accepted = [post("read", headers=KEY), post("read", headers={"X-API-Key": "sesame"})]
    accepted += map(get, ["/", "/health", "/openapi.json", "/static/index.html"])
    assert {response.status_code for response in accepted} == {200}


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example:8000", "127.0.0.1.other.example", "0.0.0.0", "[", ""]
)
def test_foreign_host_is_refused_on_every_route(service, host):
    headers = {"Host": host}
    responses = [service.post("read", headers=headers), service.client.get("/", headers=headers)]
    assert {get_error(response) for response in responses} == {(403, "forbidden_host")}


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST", "127.0.0.1:9", "[::1]:8000"])
def test_loopback_host_is_accepted_on_any_port(service, host):
    assert service.client.get("/health", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    ],
    ids=str,
)
def test_foreign_origin_is_refused_with_or_without_a_key(service, keyed_service, headers):
    responses = [
        service.post("read", headers=headers),
        service.client.get("/metrics", headers=headers),
        keyed_service.post("read", headers=headers | KEY),
    ]
    assert {get_error(response) for response in responses} == {(403, "forbidden_origin")}


def test_own_origin_and_links_to_the_page_are_accepted(service):
    own_origin = f"http://127.0.0.1:{service.client.base_url.port}"
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert service.post("read", headers={"Origin": own_origin}).status_code == 200
    assert service.client.get("/", headers=link).status_code == 200


@pytest.mark.parametrize("host_header", [{"Host": "cheques.example"}, {}], ids=["preserved", "rewritten"])
def test_keyed_service_behind_a_tls_proxy_needs_no_allowed_host(keyed_service, host_header):
    headers = KEY | host_header | {"Origin": "https://cheques.example", "Sec-Fetch-Site": "same-origin"}
    assert keyed_service.post("read", headers=headers).status_code == 200


def test_allowed_hosts_restrict_a_keyed_service(start_service):
    service = start_service(api_key="sesame", allowed_hosts=["cheques.example"])
    assert service.post("read", headers=KEY | {"Host": "Cheques.example:443"}).status_code == 200
    assert service.post("read", headers=KEY | {"Origin": "http://cheques.example"}).status_code == 200
    assert get_error(service.post("read", headers=KEY | {"Host": "other.example"})) == (403, "forbidden_host")
