//! The servers of a fake machine.

use url::Url;

use super::Case;
use super::case::{CaseFault, CaseReply};
use crate::machine::{HttpError, Request, Response};

pub(super) fn answer(case: &Case, request: &Request) -> Result<Response, HttpError> {
    let url = Url::parse(&request.url).map_err(|error| HttpError::Unreachable(error.to_string()))?;
    let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    let alias = match host {
        "127.0.0.1" => "localhost",
        "localhost" => "127.0.0.1",
        _ => host,
    };
    let server = [host, alias].iter().find_map(|host| case.http.get(&format!("{host}:{port}")));
    let server = server.ok_or(HttpError::Refused)?;
    let (json, odd) = match url.path() {
        path if path.ends_with("/json/version") => (&server.version, &server.version_reply),
        path if path.ends_with("/json/list") => (&server.list, &server.list_reply),
        _ => (&None, &None),
    };
    let response = match (json, odd) {
        _ if server.query.as_deref().is_some_and(|query| url.query() != Some(query)) => {
            Response::new(401, [])
        }
        (_, Some(reply)) => odd_reply(reply)?,
        (Some(json), _) => Response::new(200, json.to_string()),
        _ => Response::new(404, []),
    };
    if response.body.len() > request.max_body {
        return Err(HttpError::TooLarge);
    }
    Ok(Response { peer: case.hosts.get(host).copied(), ..response })
}

fn odd_reply(reply: &CaseReply) -> Result<Response, HttpError> {
    match reply.fault {
        Some(CaseFault::Silent | CaseFault::Drip) => Err(HttpError::TimedOut),
        Some(CaseFault::Garbage) => Err(HttpError::Garbled("no status line".into())),
        Some(CaseFault::Endless) => Err(HttpError::TooLarge),
        Some(CaseFault::Unreachable) => Err(HttpError::Unreachable("no route to it".into())),
        None => {
            let server = reply.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("server"));
            let response = Response::new(reply.status.unwrap_or(200), reply.body.clone());
            Ok(Response { server: server.map(|(_, value)| value.clone()), ..response })
        }
    }
}
