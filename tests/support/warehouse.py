"""A shop's server that checks each signature, and answers as a test tells it to."""

from standardwebhooks import Webhook

from tests.support.http import LocalServer

SHOP_SECRET = "whsec_" + "c2lnbmluZy1rZXkt" * 3


class Warehouse(LocalServer):
    def __init__(self):
        super().__init__()
        self.requests = []
        # An answer is a body, an HTTP status, None to hang up, or a function for one. The last repeats.
        self.answers = [{"status": "done"}]

    def respond(self, http):
        request = Webhook(SHOP_SECRET).verify(http.body, dict(http.headers))
        assert http.headers["webhook-id"] == request["data"]["id"]
        self.requests.append(request)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        answer = answer() if callable(answer) else answer
        if answer is None:
            return http.hang_up()
        http.reply(*((answer, {}) if isinstance(answer, int) else (200, answer)))
