"""A clinic's booking chat. It knows nothing of its tests."""

import json
import os
import secrets
import sqlite3
from datetime import date

import httpx
from fastapi import BackgroundTasks, Body, Depends, FastAPI, Header, HTTPException
from openai import AsyncOpenAI

db = sqlite3.connect(os.environ["DATABASE_PATH"], check_same_thread=False, isolation_level=None)
db.executescript("""
    create table if not exists patients (id integer primary key, phone text, token text);
    create table if not exists bookings (id integer primary key, patient integer references patients, slot text unique)""")

app, openai = FastAPI(), AsyncOpenAI()
SLOT = {"type": "object", "properties": {"slot": {"type": "string", "description": "Such as Monday 9:00"}}, "required": ["slot"]}
TOOLS = [{"type": "function", "function": {"name": name, "parameters": SLOT}} for name in ("book", "cancel")]


async def signed_in(authorization: str = Header()):
    patient = db.execute("select id, phone from patients where token = ?", [authorization.removeprefix("Bearer ")]).fetchone()
    if not patient:
        raise HTTPException(401)
    return patient


def send_text(phone, text):
    httpx.post("https://sms.example.com/messages", json={"to": phone, "text": text})


@app.post("/signup")
async def sign_up(phone: str = Body(embed=True)):
    token = secrets.token_hex(16)
    db.execute("insert into patients (phone, token) values (?, ?)", [phone, token])
    return {"token": token}


@app.post("/chat")
async def chat(later: BackgroundTasks, message: str = Body(embed=True), patient=Depends(signed_in)):
    def book(slot):
        if not db.execute("insert or ignore into bookings (patient, slot) values (?, ?)", [patient[0], slot]).rowcount:
            return "That slot is taken."
        later.add_task(send_text, patient[1], f"See you on {slot}.")
        return "Booked."

    def cancel(slot):
        return f"{db.execute('delete from bookings where patient = ? and slot = ?', [patient[0], slot]).rowcount} cancelled."

    messages = [{"role": "system", "content": f"You book visits to a clinic. Today is {date.today()}."}, {"role": "user", "content": message}]
    while True:
        answer = (await openai.chat.completions.create(model=os.environ["MODEL"], messages=messages, tools=TOOLS)).choices[0].message
        if not answer.tool_calls:
            return {"reply": answer.content}
        messages.append(answer)
        for call in answer.tool_calls:
            result = {"book": book, "cancel": cancel}[call.function.name](**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
