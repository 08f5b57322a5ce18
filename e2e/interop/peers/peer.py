"""Drives the published Faust serializer: one JSON request a line in, one JSON reply a line out."""

import asyncio
import base64
import json
import sys
from typing import Protocol, TypedDict

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from faust_large_message_serializer import LargeMessageSerializer, LargeMessageSerializerConfig


class Pair(TypedDict):
    key: str | None
    value: str | None


class Request(TypedDict):
    op: str
    topic: str
    properties: dict[str, str]
    keys: bool
    records: list[Pair]
    offset: int
    count: int


class Codec(Protocol):
    def dumps(self, data: bytes | None) -> bytes | None: ...
    def loads(self, data: bytes | None) -> bytes | None: ...


class Unchanged:
    def dumps(self, data: bytes | None) -> bytes | None:
        return data

    def loads(self, data: bytes | None) -> bytes | None:
        return data


def codecs(request: Request) -> tuple[Codec, Codec]:
    """Returns the codecs of key and value, set up from Java's property names."""
    settings = {k.removeprefix("large.message."): v for k, v in request["properties"].items()}
    config = LargeMessageSerializerConfig(
        base_path=settings["base.path"],
        max_size=int(settings["max.byte.size"]),
        large_message_s3_access_key=settings["s3.access.key"],
        large_message_s3_secret_key=settings["s3.secret.key"],
        large_message_s3_region=settings["s3.region"],
        large_message_s3_endpoint=settings["s3.endpoint"],
    )
    topic = request["topic"]
    keys = LargeMessageSerializer(topic, config, is_key=True) if request["keys"] else Unchanged()
    return keys, LargeMessageSerializer(topic, config)


def to_bytes(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text)


def to_text(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


async def produce(brokers: str, request: Request) -> list[Pair]:
    keys, values = codecs(request)
    async with AIOKafkaProducer(bootstrap_servers=brokers, acks="all") as producer:
        for pair in request["records"]:
            await producer.send_and_wait(
                request["topic"],
                key=keys.dumps(to_bytes(pair["key"])),
                value=values.dumps(to_bytes(pair["value"])),
            )
    return []


async def consume(brokers: str, request: Request) -> list[Pair]:
    keys, values = codecs(request)
    partition = TopicPartition(request["topic"], 0)
    async with AIOKafkaConsumer(bootstrap_servers=brokers, fetch_max_wait_ms=20) as consumer:
        consumer.assign([partition])
        consumer.seek(partition, request["offset"])
        records = [await consumer.getone() for _ in range(request["count"])]
    return [
        Pair(key=to_text(keys.loads(r.key)), value=to_text(values.loads(r.value))) for r in records
    ]


def main() -> None:
    operations = {"produce": produce, "consume": consume}
    for line in sys.stdin:
        request: Request = json.loads(line)
        records = asyncio.run(operations[request["op"]](sys.argv[1], request))
        print(json.dumps({"records": records}), flush=True)


if __name__ == "__main__":
    main()
