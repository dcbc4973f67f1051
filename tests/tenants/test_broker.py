import threading

from django.db import connection

from tenants.jobs import broker


def test_a_waiting_broker_is_woken_by_a_new_task(db, monkeypatch):
    monkeypatch.setattr(broker, "LONGEST_WAIT", 600)
    queue, found = broker.Broker("woken"), []

    def wait():
        while not found:
            found.extend(queue.dequeue() or ())
        connection.close()

    waiter = threading.Thread(target=wait, daemon=True)
    waiter.start()
    waiter.join(0.3)
    task_id = queue.enqueue("payload")
    waiter.join(60)
    assert found == [(task_id, "payload")]
