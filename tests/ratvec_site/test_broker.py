import subprocess
import sys

PROCESS = """
import sys
from kombu import Connection

role, folder = sys.argv[1:]
connection = Connection(transport="ratvec_site.broker:Transport", transport_options={"folder": folder})
connection.transport.polling_interval = 0.0001
queue = connection.SimpleQueue("race", no_ack=True)
print("ready", flush=True)
if role == "producer":
    for number in [*range(1000), None, None]:
        queue.put({"number": number})
else:
    while (number := queue.get(timeout=60).payload["number"]) is not None:
        print(number)
"""


def test_racing_consumers_get_every_message_exactly_once(tmp_path):
    def start(role):
        process = subprocess.Popen([sys.executable, "-c", PROCESS, role, tmp_path], stdout=subprocess.PIPE)
        process.stdout.readline()
        return process

    processes = [start(role) for role in ("consumer", "consumer", "producer")]
    first, second, _ = (list(map(int, process.communicate()[0].split())) for process in processes)
    assert sorted(first + second) == list(range(1000))
    assert first and second
    assert not list(tmp_path.iterdir())
