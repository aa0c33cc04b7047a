//! From an event's data to a typed event.

use longrein_protocol::StreamEvent;

use crate::Error;

/// An `error` event is an `Err`.
pub(super) fn event(data: &str) -> Result<StreamEvent, Error> {
    match StreamEvent::decode(data) {
        Ok(StreamEvent::Unknown(event)) if event["error"].is_object() => {
            Err(Error::from_event(&event))
        }
        Ok(event) => Ok(event),
        Err(error) => Err(Error::broken(format!("an event of the reply is not JSON: {error}"))),
    }
}
