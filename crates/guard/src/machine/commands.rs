//! A client's command, from its arrival to its forwarding.

use serde_json::{Value, json};

use super::Guard;
use super::backstop::is_inert;
use super::calls::{Caller, Forwarded};
use super::debugger::DebuggerView;
use super::discovery::TargetFilter;
use super::sight::Sight;
use crate::ClientId;
use crate::denial::{Checked, Denial, code};
use crate::limits::ARMING_TIMEOUT;
use crate::table::{self, Row, Rule};
use crate::wire::{Command, Params};

/// What is left to do about a command once its rule has run.
enum Next {
    Forward,
    /// The rule answers it, now or later.
    Nothing,
    /// Forward it once its target is armed.
    Attach(String),
    /// Forward it once these targets have been judged.
    Await(Vec<String>),
}

impl Guard {
    /// Finds the command's session, and runs it there or queues it.
    pub(super) fn submit(&mut self, client: ClientId, command: Command) {
        let Some(root) = self.clients.get(&client).and_then(|it| it.root.as_ref()) else { return };
        let named = command.session.is_some();
        let caller = Caller {
            client,
            id: command.id,
            session: command.session.as_ref().unwrap_or(root).clone(),
            named,
        };
        let owned = self
            .sessions
            .get(&caller.session)
            .filter(|it| it.client == client && it.parent.is_some() == named);
        let Some(session) = owned else { return self.refuse(&caller, &command.method, Denial::no_session()) };
        if session.held.is_empty() && self.is_open(&caller.session) {
            return self.run_command(caller, command);
        }
        if session.held.is_empty() {
            self.after(ARMING_TIMEOUT, |_| {});
        }
        self.clients.entry(client).and_modify(|client| client.held_bytes += command.size);
        if let Some(session) = self.sessions.get_mut(&caller.session) {
            session.held.push_back((caller, command, self.now));
        }
    }

    fn is_open(&self, session: &str) -> bool {
        self.sessions
            .get(session)
            .is_some_and(|it| !it.busy && it.target.as_ref().is_none_or(|it| self.is_armed(it)))
    }

    pub(super) fn unhold(&mut self, client: ClientId, command: &Command) {
        self.clients
            .entry(client)
            .and_modify(|it| it.held_bytes = it.held_bytes.saturating_sub(command.size));
    }

    pub(super) fn drain_held_commands(&mut self) {
        for id in self.sessions_where(|session| !session.held.is_empty()) {
            let oldest = self.sessions.get(&id).and_then(|it| it.held.front());
            let expired = oldest.is_some_and(|(.., since)| *since + ARMING_TIMEOUT <= self.now);
            loop {
                let open = self.is_open(&id);
                let session = self.sessions.get_mut(&id).filter(|_| open || expired);
                let Some((caller, command, _)) = session.and_then(|it| it.held.pop_front()) else { break };
                self.unhold(caller.client, &command);
                if open {
                    self.run_command(caller, command)
                } else {
                    self.reply(&caller, Err(self.unarmed()))
                }
            }
        }
    }

    fn run_command(&mut self, caller: Caller, command: Command) {
        let Command { method, mut params, .. } = command;
        let row = match self.admitted_row(&caller, &method) {
            Ok(row) => row,
            Err(denial) => return self.refuse(&caller, &method, denial),
        };
        let mut call = Forwarded { caller, row, subject: None, witness: None };
        let next =
            self.check_params(&mut call, &mut params).and_then(|()| self.apply_rule(&mut call, &mut params));
        match next {
            Err(denial) => self.refuse(&call.caller, &method, denial),
            Ok(Next::Nothing) => {}
            Ok(Next::Forward) => {
                if let Some(target) =
                    self.target_of(&call.caller.session).filter(|_| row.lasting && !is_inert(row, &params))
                {
                    self.install_backstop(&target);
                }
                self.forward_past_extension_frames(call, params);
            }
            Ok(Next::Attach(target)) => {
                self.when_attachable(call.caller.client, target, move |guard, verdict| {
                    guard.forward_if(verdict, call, &params);
                })
            }
            Ok(Next::Await(targets)) => self.when(
                move |guard| targets.iter().all(|id| guard.sight(id) != Sight::Pending),
                move |guard| guard.forward_if(Ok(()), call, &params),
            ),
        }
    }

    /// Forwards a command that has waited, unless its session ended meanwhile.
    pub(super) fn forward_if(&mut self, verdict: Checked, call: Forwarded, params: &Params) {
        match verdict {
            Err(denial) => self.refuse(&call.caller, call.row.method, denial),
            Ok(()) if self.sessions.contains_key(&call.caller.session) => self.forward(call, params),
            Ok(()) => self.abandon(call, &Denial::no_session()),
        }
    }

    fn admitted_row(&self, caller: &Caller, method: &str) -> Checked<&'static Row> {
        let refusal = |reason: &str| self.policy.protected().because(reason);
        match table::row(method) {
            Some(row) if row.on.contains(&self.sessions[&caller.session].kind) => Ok(row),
            Some(row) => Err(Denial {
                code: code::NO_METHOD,
                ..refusal(&format!("Not on this kind of session. {}", row.reason))
            }),
            None => Err(match table::ruling(method) {
                Some(ruling) => refusal(ruling.reason),
                None => Denial { code: code::NO_METHOD, ..refusal("The guard does not know this method.") },
            }),
        }
    }

    fn apply_rule(&mut self, call: &mut Forwarded, params: &mut Params) -> Checked<Next> {
        let Caller { client, ref session, .. } = call.caller;
        match call.row.rule {
            Rule::ListTargets => return Ok(Next::Await(self.pending_targets())),
            Rule::Discover => {
                let filter = params.is_true("discover").then(|| TargetFilter::new(&params.get("filter")));
                self.discover(call.caller.clone(), filter);
                return Ok(Next::Nothing);
            }
            Rule::AutoAttach => {
                let filter = params.is_true("autoAttach").then(|| TargetFilter::new(&params.get("filter")));
                filter.as_ref().map_or(Ok(()), |_| self.require_flat(params))?;
                self.sessions.entry(session.clone()).and_modify(|it| it.auto_attach = filter);
            }
            Rule::Attach => {
                self.require_flat(params)?;
                return Ok(Next::Attach(params.text("targetId").ok_or_else(|| Denial::invalid("targetId"))?));
            }
            Rule::Detach => {
                let child = params.text("sessionId").and_then(|child| self.sessions.get(&child));
                child
                    .filter(|it| it.client == client && it.parent.is_some())
                    .ok_or_else(Denial::no_session)?;
            }
            Rule::CreateTarget => return self.create_target(&call.caller, params).map(|()| Next::Nothing),
            Rule::CreateContext => params.set("disposeOnDetach", true),
            Rule::DisposeContext => {
                call.subject = params.text("browserContextId");
                self.require_own_context(client, call.subject.as_ref())?;
            }
            Rule::Permissions if params.text("origin").is_some() => {}
            Rule::OwnContext | Rule::Permissions => {
                self.require_own_context(client, self.context_of(session, params).as_ref())?;
            }
            Rule::Downloads => return self.set_download_wish(call, params).map(|()| Next::Nothing),
            Rule::CancelDownload => self.check_download(client, &params.text("guid").unwrap_or_default())?,
            Rule::WriteCookie => {
                self.policy.check_cookie(&params.to_value().ok_or_else(|| Denial::invalid("cookie"))?)?
            }
            Rule::ClearCookies => {
                let context = self.context_of(session, params);
                if !self.owns_context(client, context.as_ref()) {
                    self.clear_ordinary_cookies(call.caller.clone(), context);
                    return Ok(Next::Nothing);
                }
            }
            Rule::ClearData => self.check_clearing(params)?,
            Rule::Navigate => {
                call.subject = self.top_of_session(session);
                call.subject.iter().for_each(|page| self.navigation_commanded(page));
            }
            Rule::ShapeRequests => {
                let page = self.top_of_session(session).unwrap_or_default();
                self.navigations(&page).into_iter().for_each(|it| {
                    it.shaped = true;
                    it.uncached |= params.is_true("cacheDisabled");
                });
            }
            Rule::AnswerRequest => {
                self.scrub_answer(params)?;
                self.note_answer(call, params);
            }
            // A session that outlives a shared worker could start the next one before it is armed.
            Rule::Start
                if !self.sessions[session].awaited
                    && self.target_of(session).is_some_and(|it| self.is_started_by_watch(&it)) =>
            {
                self.reply(&call.caller, Ok(json!({})));
                return Ok(Next::Nothing);
            }
            Rule::Drag if params.get("type") == "drop" => {
                self.expect_dropped_tab(
                    &self.top_of_session(session).unwrap_or_default(),
                    &params.get("data"),
                );
            }
            Rule::EnableDebugger => {
                self.sessions.entry(session.clone()).and_modify(|it| {
                    it.debugger.get_or_insert_with(DebuggerView::default);
                });
            }
            Rule::DisableDebugger => self.disable_debugger(session),
            Rule::Resume => self.take_pause(session)?,
            Rule::ReadScript => call.subject = params.text("scriptId"),
            _ => {}
        }
        Ok(Next::Forward)
    }

    fn discover(&mut self, caller: Caller, filter: Option<TargetFilter>) {
        let pending = self.pending_targets();
        self.when(
            move |guard| pending.iter().all(|id| guard.sight(id) != Sight::Pending),
            move |guard| {
                guard.set_discovery(&caller.session, filter);
                guard.reply(&caller, Ok(json!({})));
            },
        );
    }

    /// Without `flatten` a session's messages travel inside others, where the guard does not look.
    fn require_flat(&self, params: &Params) -> Checked {
        let flat = params.get("flatten") == Value::Bool(true);
        if flat { Ok(()) } else { Err(self.policy.refused("sessions must be attached with flatten: true")) }
    }
}
